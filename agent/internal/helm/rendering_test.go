package helm

import (
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"flotilla.dev/agent/internal/render"
)

// The stand-in is rendered inside the agent, so nothing in it may run as a template.
func FuzzStandInRunsNothing(f *testing.F) {
	f.Add(`{{ fail "ran" }} {{- "a" -}} }}`)
	f.Add(`{{{ fail "ran" }}`)
	f.Fuzz(func(t *testing.T, notes string) {
		c := standIn(&render.Output{Metadata: &chart.Metadata{Name: "c", Version: "1.0.0"}, Notes: notes})
		files, err := engine.Render(c, chartutil.Values{})
		// Helm drops this text from whatever it renders.
		if got := files["c/templates/NOTES.txt"]; err != nil || got != strings.ReplaceAll(notes, "<no value>", "") {
			t.Errorf("%q came to %q: %v", notes, got, err)
		}
	})
}
