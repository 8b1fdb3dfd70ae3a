package values

import (
	"encoding/json"
	"fmt"
	"regexp"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	appv1 "flotilla.dev/shared/api/app/v1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// Inputs are the fields of a spec that make the values. They are stored in revisions, under these names.
type Inputs struct {
	ValuesFrom []appv1.ValuesFromSource `json:"valuesFrom,omitempty"`
	Values     *apiextensionsv1.JSON    `json:"values,omitempty"`
	Overrides  []appv1.Override         `json:"overrides,omitempty"`
	Substitute bool                     `json:"substitute,omitempty"`
}

// InputsOf picks them from a spec.
func InputsOf(spec *appv1.HelmRequestSpec) Inputs {
	return Inputs{spec.ValuesFrom, spec.Values, spec.Overrides, spec.Substitute}
}

// Layer is values from objects, and over those values in JSON.
type Layer struct {
	From   []appv1.ValuesFromSource
	Inline string
}

func layerOf(from []appv1.ValuesFromSource, inline *apiextensionsv1.JSON) Layer {
	if inline == nil {
		return Layer{From: from}
	}
	return Layer{from, string(inline.Raw)}
}

// Common returns the layers that all clusters get as they are.
func (in Inputs) Common() []Layer {
	if in.Substitute {
		return nil
	}
	return []Layer{layerOf(in.ValuesFrom, in.Values)}
}

// For returns one cluster's layers, lowest first.
func (in Inputs) For(cluster *fleet.FleetCluster) ([]Layer, error) {
	layers := []Layer{layerOf(in.ValuesFrom, in.Values)}
	for i, override := range in.Overrides {
		selector, err := metav1.LabelSelectorAsSelector(&override.ClusterSelector)
		if err != nil {
			return nil, fmt.Errorf("spec.overrides[%d].clusterSelector: %w", i, err)
		}
		if selector.Matches(labels.Set(cluster.Labels)) {
			layers = append(layers, layerOf(override.ValuesFrom, override.Values))
		}
	}
	if !in.Substitute {
		return layers, nil
	}
	// Every placeholder stands in a JSON string, so one pass over the JSON covers values and names.
	s := substitution{cluster: cluster}
	for i, layer := range layers {
		layers[i] = Layer{Inline: s.expand(layer.Inline)}
		from, _ := json.Marshal(layer.From) // it was decoded from JSON
		if err := json.Unmarshal([]byte(s.expand(string(from))), &layers[i].From); err != nil {
			return nil, err
		}
	}
	return layers, s.missing
}

var placeholder = regexp.MustCompile(`\$\{cluster\.(?:name|(labels|annotations)\.([\w./-]+))\}`)

// HasPlaceholder reports whether substitution would change a text.
func HasPlaceholder(text string) bool { return placeholder.MatchString(text) }

type substitution struct {
	cluster *fleet.FleetCluster
	missing error
}

// expand takes JSON. What it puts in is escaped, so a label can never change the structure.
func (s *substitution) expand(encoded string) string {
	return placeholder.ReplaceAllStringFunc(encoded, func(match string) string {
		parts := placeholder.FindStringSubmatch(match)
		value, found := s.cluster.Name, true
		switch parts[1] {
		case "labels":
			value, found = s.cluster.Labels[parts[2]]
		case "annotations":
			value, found = s.cluster.Annotations[parts[2]]
		}
		if !found && s.missing == nil {
			s.missing = fmt.Errorf("%s has no value: add %s to the FleetCluster's %s", match, parts[2], parts[1])
		}
		quoted, _ := json.Marshal(value) // a string always encodes
		return string(quoted[1 : len(quoted)-1])
	})
}
