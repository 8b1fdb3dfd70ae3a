package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"sigs.k8s.io/yaml"

	"flotilla.dev/shared/blob"
	"flotilla.dev/shared/chartarchive"
	"flotilla.dev/shared/worker"
	"flotilla.dev/shared/yamlsize"
)

// maxOutput bounds what a child may hand to the agent, whose memory has no such guard.
const maxOutput = 64 << 20

// Handlers returns what a child process serves.
func Handlers(parent *worker.Parent) worker.Handlers {
	loader.MaxDecompressedChartSize, loader.MaxDecompressedFileSize = chartarchive.MaxUnpacked, chartarchive.MaxUnpacked
	lookup := func(query Query) (found map[string]any, err error) {
		var answer json.RawMessage
		if err := parent.Ask(methodLookup, query, &answer); err != nil {
			return nil, err
		}
		return decodeObject(answer)
	}
	return worker.Handlers{methodRender: worker.Handle(func(in Input) (*Output, error) { return renderChart(in, lookup) })}
}

func renderChart(in Input, lookup Lookup) (*Output, error) {
	loaded, err := load(in)
	if err != nil {
		return nil, err
	}
	// Resolving dependencies rewrites the chart, and drops those that the values turn off.
	variesWithValues := loaded.Metadata.Dependencies != nil
	if err := chartutil.ProcessDependenciesWithMerge(loaded, in.Values); err != nil {
		return nil, err
	}
	values, err := chartutil.ToRenderValuesWithSchemaValidation(loaded, in.Values, in.Release, in.Capabilities, true)
	if err != nil {
		return nil, err
	}
	coalesced, err := values.Table("Values")
	if err != nil {
		return nil, err
	}
	if !in.SkipSchema {
		if err := validateValues(loaded, coalesced); err != nil {
			return nil, err
		}
	}
	out := &Output{Metadata: loaded.Metadata}
	if in.WantValues {
		out.Values = coalesced
	}
	if out.ChartHash = in.KnownChart; in.KnownChart == "" || variesWithValues {
		if out.Chart, err = json.Marshal(loaded); err != nil {
			return nil, err
		}
		if out.ChartHash = blob.Digest(out.Chart); out.ChartHash == in.KnownChart {
			out.Chart = nil
		}
	}
	for _, crd := range loaded.CRDObjects() {
		out.CRDs = append(out.CRDs, string(crd.File.Data))
	}
	files, err := engine.RenderWithClientProvider(loaded, values, lookup)
	if err := checkSize(slices.AppendSeq(slices.Clone(out.CRDs), maps.Values(files))); err != nil {
		return nil, err
	}
	if err == nil {
		err = out.assemble(files, in)
	}
	if err != nil {
		out.Failure = worker.Message(err)
	}
	return out, nil
}

func checkSize(files []string) error {
	size := 0
	for _, file := range files {
		for document := range strings.SplitSeq(file, "\n---") {
			if size += yamlsize.Expanded([]byte(document)); size > maxOutput {
				return fmt.Errorf("with its aliases expanded, the chart renders to more than the limit of %d MiB", maxOutput>>20)
			}
		}
	}
	return nil
}

// load makes the checks that the Helm CLI makes and its SDK leaves out.
func load(in Input) (*chart.Chart, error) {
	loaded, err := loadArchive(in.Archive)
	if err != nil {
		return nil, fmt.Errorf("loading the chart: %w", err)
	}
	if loaded.Metadata.Type == "library" {
		return nil, fmt.Errorf("chart %s is a library chart, which cannot be installed", loaded.Name())
	}
	if err := action.CheckDependencies(loaded, loaded.Metadata.Dependencies); err != nil {
		return nil, fmt.Errorf("chart %s lacks dependencies, so package it again with helm package --dependency-update: %w", loaded.Name(), err)
	}
	cluster := in.Capabilities.KubeVersion.String()
	if wanted := loaded.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, cluster) {
		return nil, fmt.Errorf("chart %s needs Kubernetes %s, and this cluster runs %s", loaded.Name(), wanted, cluster)
	}
	return loaded, nil
}

// assemble sorts rendered files into notes, hooks and the manifest, in the form that Helm gives them.
func (out *Output) assemble(files map[string]string, in Input) error {
	out.Notes = files[path.Join(out.Metadata.Name, "templates", "NOTES.txt")]
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	out.CRDs = append(out.CRDs, crdInstallHooks(files)...)

	hooks, documents, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return err
	}
	var manifest strings.Builder
	for _, document := range documents {
		fmt.Fprintf(&manifest, "---\n# Source: %s\n%s\n", document.Name, document.Content)
		if head := document.Head; head.Kind == "Namespace" && head.Metadata != nil && head.Metadata.Name == in.Release.Namespace {
			out.OwnsNamespace = true
		}
	}
	out.Hooks = hooks
	out.Manifest, err = applyPatches(manifest.String(), in.Patches)
	return err
}

// crdInstallHooks finds the documents that Helm 2 installed before all else, and that Helm 3 drops.
func crdInstallHooks(files map[string]string) (crds []string) {
	const event = "crd-install"
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.Contains(files[name], event) {
			continue
		}
		documents := releaseutil.SplitManifests(files[name])
		for _, key := range slices.Sorted(maps.Keys(documents)) {
			var head releaseutil.SimpleHead
			if yaml.Unmarshal([]byte(documents[key]), &head) == nil && head.Metadata != nil &&
				strings.Contains(head.Metadata.Annotations[release.HookAnnotation], event) {
				crds = append(crds, documents[key])
			}
		}
	}
	return crds
}
