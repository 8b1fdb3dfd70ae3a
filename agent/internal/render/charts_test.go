package render

import (
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
)

func TestAliasesWeighOnlyWhereHelmExpandsThem(t *testing.T) {
	bomb := []byte("a: &a " + strings.Repeat("x", maxRemembered/10) + "\nb: [" + strings.Repeat("*a,", 20) + "]")
	for name, remembered := range map[string]bool{"values.yaml": false, "Chart.yaml": false, "data.yaml": true} {
		if size := weight(&chart.Chart{Raw: []*chart.File{{Name: name, Data: bomb}}}); (size <= maxRemembered) != remembered {
			t.Errorf("with aliases in %s, a chart weighs %d", name, size)
		}
	}
}
