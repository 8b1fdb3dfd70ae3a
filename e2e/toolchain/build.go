package toolchain

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// program builds one main package of a module. go install would refuse the replace directives in its go.mod.
func (in installer) program(ctx context.Context, name, version, module, subpackage string) (string, error) {
	announcement := fmt.Sprintf("Building %s %s with Go, once: about a minute", name, version)
	dir, err := in.once(name+"-"+version, announcement, func(dir string) error {
		return buildIn(ctx, dir, fmt.Sprintf("require %s v%s\n", module, version), "-o", name, module+subpackage)
	})
	return filepath.Join(dir, name), err
}

var stagingModule = regexp.MustCompile(`(?m)^\s*(k8s\.io/\S+) => \./staging/`)

// buildKubernetes builds from the module k8s.io/kubernetes, whose go.mod points at folders that it does not ship.
func buildKubernetes(ctx context.Context, dir string) error {
	listing, err := run(ctx, filepath.Dir(dir), "go", "list", "-m", "-json", "k8s.io/kubernetes@v"+goKubernetes)
	if err != nil {
		return err
	}
	var module struct{ GoMod string }
	if err := json.Unmarshal(listing, &module); err != nil {
		return err
	}
	upstream, err := os.ReadFile(module.GoMod)
	if err != nil {
		return err
	}
	var requirements strings.Builder
	fmt.Fprintf(&requirements, "require k8s.io/kubernetes v%s\n", goKubernetes)
	for _, match := range stagingModule.FindAllSubmatch(upstream, -1) {
		fmt.Fprintf(&requirements, "replace %s => %[1]s v%s\n", match[1], goStaging)
	}
	parts := strings.Split(goKubernetes, ".")
	stamps := fmt.Sprintf("-ldflags=-s -X %s.gitVersion=v%s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s",
		"k8s.io/component-base/version", goKubernetes, parts[0], parts[1])
	return buildIn(ctx, dir, requirements.String(), stamps, "-o", ".",
		"k8s.io/kubernetes/cmd/kube-apiserver", "k8s.io/kubernetes/cmd/kube-controller-manager", "k8s.io/kubernetes/cmd/kubectl")
}

func buildIn(ctx context.Context, dir, requirements string, args ...string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module tools\n\ngo 1.26.0\n\n"+requirements), 0o644); err != nil {
		return err
	}
	_, err := run(ctx, dir, "go", append([]string{"build", "-mod=mod", "-buildvcs=false"}, args...)...)
	return err
}

func run(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0")
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, stderr.Bytes())
	}
	return out, nil
}
