package yamlsize

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestExpanded(t *testing.T) {
	wide := "a: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]"
	for document, want := range map[string]struct{ atLeast, atMost int }{
		"a: b":             {4, 4},
		"a: &a x\nb: *a":   {4, 20},
		"a: '&' # *\nb: [": {10, 20},
		wide:               {10_000_000, 11_000_000},
		wide + "\n---\n@":  {10_000_000, endless},
		wide + "]]: [":     {10_000, 20_000},
		"a: &a [*a]":       {endless, endless},
	} {
		if got := Expanded([]byte(document)); got < want.atLeast || got > want.atMost {
			t.Errorf("%.30q expands to %d", document, got)
		}
	}
}

func FuzzExpandedBoundsWhatADecoderMakes(f *testing.F) {
	f.Add([]byte("a: &a [xxxxxxxx, xxxxxxxx]\nb: &b [*a, *a, *a]\nc: [*b, *b, *b]\nd: {<<: {k: *b}}"))
	f.Fuzz(func(t *testing.T, document []byte) {
		// Quotes, escapes and nulls make JSON longer than its YAML, by a bounded factor.
		if size := Expanded(document); size < 1<<20 {
			if converted, err := yaml.YAMLToJSON(document); err == nil && len(converted) > 8*size+32 {
				t.Errorf("%q is said to have %d bytes, and has %d", document, size, len(converted))
			}
		}
	})
}
