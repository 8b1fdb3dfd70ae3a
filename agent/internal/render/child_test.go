package render

import (
	"os"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

func TestAKnownChartIsLeftOutUnlessValuesChangeIt(t *testing.T) {
	named := func(name string) *chart.Chart {
		return &chart.Chart{Metadata: &chart.Metadata{APIVersion: chart.APIVersionV2, Name: name, Version: "1.0.0"}}
	}
	parent := named("parent")
	parent.Metadata.Dependencies = []*chart.Dependency{{Name: "sub", Version: "1.0.0", Condition: "withSub"}}
	parent.AddDependency(named("sub"))

	for c, varies := range map[*chart.Chart]bool{named("plain"): false, parent: true} {
		path, err := chartutil.Save(c, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		archive, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		known := ""
		for i, step := range []struct{ withSub, sent bool }{{true, true}, {true, false}, {false, varies}, {true, varies}} {
			out, err := renderChart(Input{Archive: archive, Values: map[string]any{"withSub": step.withSub}, Capabilities: chartutil.DefaultCapabilities, KnownChart: known}, nil)
			if err != nil {
				t.Fatal(err)
			}
			if sent := out.Chart != nil; sent != step.sent || sent == (out.ChartHash == known) {
				t.Errorf("rendering %d of %s: the chart was sent: %t, and its hash went from %q to %q", i, c.Name(), sent, known, out.ChartHash)
			}
			known = out.ChartHash
		}
	}
}
