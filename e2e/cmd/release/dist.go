package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flotilla.dev/shared/chartarchive"
	"flotilla.dev/shared/chartfs"
	"flotilla.dev/shared/version"
)

// dist writes an archive for each platform, the packaged charts, and their checksums.
func dist() error {
	outputs := map[string][]byte{}
	for _, name := range []string{chartfs.Hub, chartfs.Agent} {
		chart, err := chartfs.Load(name)
		if err != nil {
			return err
		}
		files := chartarchive.Files{}
		for _, raw := range chart.Raw {
			files[raw.Name] = raw.Data
		}
		if outputs[name+"-"+version.Version+".tgz"], err = chartarchive.Pack(name, files); err != nil {
			return err
		}
	}
	for _, platform := range strings.Fields(*platforms) {
		name := "flotilla-" + version.Version + "-" + strings.ReplaceAll(platform, "/", "-")
		files, err := distribution(name+"/", platform)
		if err != nil {
			return err
		}
		if strings.HasPrefix(platform, "windows/") {
			outputs[name+".zip"] = files.zip()
		} else {
			outputs[name+".tar.gz"] = gzipped(files.tar())
		}
	}
	var sums bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(outputs[name]), name)
		if err := writeOut(name, outputs[name]); err != nil {
			return err
		}
	}
	return writeOut("SHA256SUMS", sums.Bytes())
}

// distribution has the layout of a checkout after make build, so the manual's commands work in it.
func distribution(root, platform string) (tree, error) {
	programs, suffix, files := []string{"kubectl-flotilla"}, "", tree{}
	if strings.HasPrefix(platform, "linux/") {
		programs = slices.Sorted(maps.Keys(packages))
	} else if strings.HasPrefix(platform, "windows/") {
		suffix = ".exe"
	}
	for _, program := range programs {
		binary, err := compile(program, platform)
		if err != nil {
			return nil, err
		}
		files[root+"bin/"+program+suffix] = file{0o755, binary}
	}
	for _, top := range []string{"LICENSE", "README.md", "docs", "deploy"} {
		err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			added := file{mode: 0o644}
			if strings.HasSuffix(path, ".sh") {
				added.mode = 0o755
			}
			added.content, err = os.ReadFile(path)
			files[root+filepath.ToSlash(path)] = added
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
