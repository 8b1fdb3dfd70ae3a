package values

import (
	"encoding/json"
	"errors"
	"testing"
	"unicode/utf8"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

func FuzzSubstitutionIsText(f *testing.F) {
	f.Add(`", "admin": "true`)
	f.Add("${cluster.name}\n\\")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		cluster := &fleet.FleetCluster{ObjectMeta: metav1.ObjectMeta{Name: "c1", Annotations: map[string]string{"a.b/c": text}}}
		in := Inputs{Substitute: true, Values: &apiextensionsv1.JSON{Raw: []byte(`{"v": "${cluster.name} ${HOME} ${cluster.annotations.a.b/c}"}`)}}
		layers, err := in.For(cluster)
		composed, composeErr := Composer{}.Compose(t.Context(), layers)
		if want := "c1 ${HOME} " + text; errors.Join(err, composeErr) != nil || len(composed.Values) != 1 || composed.Values["v"] != want {
			t.Errorf("got %v, %v and %v, want %q", composed.Values, err, composeErr, want)
		}
	})
}

func FuzzTargetPathStaysWithinItsEstimate(f *testing.F) {
	f.Add(`a.b[3][+40].c\.d`)
	f.Add("a[65535],b")
	f.Fuzz(func(t *testing.T, path string) {
		values, estimate := map[string]any{}, sizeOfLists(path)
		if estimate > maxExpanded || setString(values, path, []byte("x")) != nil {
			return
		}
		if encoded, err := json.Marshal(values); err != nil || len(encoded) > estimate+16*len(path)+16 {
			t.Errorf("%q is said to need %d bytes, and has %d: %v", path, estimate, len(encoded), err)
		}
	})
}
