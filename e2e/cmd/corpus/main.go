// Command corpus installs, upgrades and deletes every chart under a folder, through a hub on one cluster
// and with the Helm CLI on its twin, and compares the objects after each step.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"flotilla.dev/e2e/chartserver"
	"flotilla.dev/e2e/sandbox"
)

// verdict is how one chart fared.
type verdict string

const (
	same         verdict = "same objects"
	bothRefuse   verdict = "refused by both"
	onlyFlotilla verdict = "only Flotilla installs it"
	differs      verdict = "DIFFERS"
)

func main() {
	bin := flag.String("bin", "bin", "the folder with Flotilla's programs")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx, *bin, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// findCharts returns the folders that are charts, and not the subcharts within them.
func findCharts(roots []string) (charts []string, err error) {
	for _, root := range roots {
		err = errors.Join(err, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if _, missing := os.Stat(filepath.Join(path, "Chart.yaml")); err == nil && missing == nil {
				charts = append(charts, path)
				return fs.SkipDir
			}
			return err
		}))
	}
	if err == nil && len(charts) == 0 {
		err = fmt.Errorf("there is no Chart.yaml under %q", roots)
	}
	return charts, err
}

func run(ctx context.Context, bin string, roots []string) error {
	charts, err := findCharts(roots)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "flotilla-corpus-")
	if err != nil {
		return err
	}
	fleet, err := sandbox.Start(ctx, sandbox.Options{Dir: dir, Bin: bin, Clusters: 1, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer fleet.Close()
	twin, err := fleet.AddUnregistered(ctx, "twin")
	if err != nil {
		return err
	}
	server := chartserver.New()
	server.Start()
	defer server.Close()

	counts := map[verdict]int{}
	for i, folder := range charts {
		t := trial{fleet: fleet, ours: fleet.Cluster("c1"), twin: twin, server: server, folder: folder, namespace: fmt.Sprintf("chart-%d", i)}
		result, detail := t.run(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		counts[result]++
		fmt.Printf("%-45s %s: %s\n", filepath.Base(folder), result, detail)
	}
	fmt.Printf("\n%d charts\n", len(charts))
	for _, result := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("%4d %s\n", counts[result], result)
	}
	if counts[differs] > 0 {
		return fmt.Errorf("some charts differ; the logs are in %s", dir)
	}
	fleet.Close()
	return os.RemoveAll(dir)
}
