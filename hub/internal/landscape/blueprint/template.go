package blueprint

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

const (
	maxIncludeDepth = 100
	maxOutput       = 16 << 20
)

// unsupported maps the functions of Landscaper that are not there to the feature that they belong to.
var unsupported = map[string][]string{
	"component descriptors": {"getResource", "getResources", "getComponent", "getResourceKey", "getResourceContent", "getRepositoryContext"},
	"kubeconfig template functions": {
		"getServiceAccountKubeconfig", "getServiceAccountKubeconfigWithExpirationTimestamp",
		"getShootAdminKubeconfig", "getShootAdminKubeconfigWithExpirationTimestamp", "getOidcKubeconfig",
	},
}

type fileInfo struct {
	Name  string
	IsDir bool
}

func (r *run) functions() template.FuncMap {
	functions := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(functions, name)
	}
	maps.Copy(functions, template.FuncMap{
		"toYaml": func(value any) (string, error) {
			encoded, err := yaml.Marshal(value)
			return strings.TrimSuffix(string(encoded), "\n"), err
		},
		"fromYaml": func(text string) (any, error) {
			converted, err := yaml.YAMLToJSON([]byte(text))
			if err != nil {
				return nil, err
			}
			return decode(converted)
		},
		"readFile": func(name string) ([]byte, error) {
			content, err := r.Files.read(name)
			return []byte(content), err
		},
		"readDir":       r.Files.list,
		"include":       r.include,
		"parseOCIRef":   splitOCIRef,
		"ociRefRepo":    func(ref string) string { return splitOCIRef(ref)[0] },
		"ociRefVersion": func(ref string) string { return splitOCIRef(ref)[1] },
	})
	for feature, names := range unsupported {
		for _, name := range names {
			functions[name] = func(...any) (any, error) { return nil, errors.New(feature + " are not supported") }
		}
	}
	return functions
}

func (f Files) list(folder string) (entries []fileInfo) {
	prefix := strings.TrimPrefix(path.Clean("/"+folder)+"/", "/")
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if rest, inside := strings.CutPrefix(name, strings.TrimPrefix(prefix, "/")); inside {
			entry, _, isDir := strings.Cut(rest, "/")
			entries = append(entries, fileInfo{entry, isDir})
		}
	}
	return slices.Compact(entries)
}

// splitOCIRef returns the repository, and the tag or digest.
func splitOCIRef(ref string) [2]string {
	if repository, digest, found := strings.Cut(ref, "@"); found {
		return [2]string{repository, digest}
	}
	if colon := strings.LastIndex(ref, ":"); colon > strings.LastIndex(ref, "/") {
		return [2]string{ref[:colon], ref[colon+1:]}
	}
	return [2]string{ref}
}

func (r *run) include(file string, data any) (string, error) {
	text, err := r.Files.read(file)
	if err != nil {
		return "", err
	}
	r.depth++
	defer func() { r.depth-- }()
	if r.depth > maxIncludeDepth {
		return "", fmt.Errorf("includes are nested deeper than the limit of %d", maxIncludeDepth)
	}
	return r.render(file, text, data)
}

func (r *run) render(name, text string, data any) (string, error) {
	parsed, err := template.New(name).Funcs(r.functions()).Option("missingkey=zero").Parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, data)
	return out.String(), err
}

// execute runs one executor and decodes its output. One with a state prefix has state, and may leave no value unset.
func (r *run) execute(e executor, statePrefix string, into any) error {
	if err := r.executeUnnamed(e, statePrefix, into); err != nil {
		return fmt.Errorf("executor %s: %w", e.Name, err)
	}
	return nil
}

func (r *run) executeUnnamed(e executor, statePrefix string, into any) (err error) {
	var text string
	switch {
	case e.Type == "Spiff":
		return errors.New("Spiff executors are not supported: use GoTemplate")
	case e.Type != "GoTemplate":
		return fmt.Errorf("its type is %q, and must be GoTemplate", e.Type)
	case e.Template == nil:
		if text, err = r.Files.read(e.File); err != nil {
			return err
		}
	case json.Unmarshal(e.Template, &text) != nil:
		return errors.New("its template must be a string")
	}
	bindings := maps.Clone(r.bindings)
	if statePrefix != "" {
		if bindings["state"], err = r.loadState(statePrefix + e.Name); err != nil {
			return err
		}
	}
	rendered, err := r.render(e.Name, text, bindings)
	if err != nil {
		return err
	}
	if before, _, unset := strings.Cut(rendered, "<no value>"); unset && statePrefix != "" {
		return fmt.Errorf("line %d of its output has <no value>: the template reads something that is not set", strings.Count(before, "\n")+1)
	}
	converted, err := yaml.YAMLToJSON([]byte(rendered))
	if err != nil {
		return fmt.Errorf("its output is not YAML: %w", err)
	} else if len(converted) > maxOutput {
		return fmt.Errorf("its output is larger than the limit of %d MiB", maxOutput>>20)
	}
	if statePrefix == stateOfDeploy {
		if err := onlyKeys(converted, "deployItems", "subinstallations", "state"); err != nil {
			return fmt.Errorf("its output: %w", err)
		}
	}
	var kept struct{ State json.RawMessage }
	if json.Unmarshal(converted, &kept) == nil && statePrefix != "" && kept.State != nil && string(kept.State) != "null" {
		r.out.State[statePrefix+e.Name] = kept.State
	}
	return json.Unmarshal(converted, into)
}

func (r *run) loadState(name string) (any, error) {
	kept, err := r.state(name)
	if err != nil || kept == nil || string(kept) == "null" {
		return map[string]any{}, err
	}
	return decode(kept)
}
