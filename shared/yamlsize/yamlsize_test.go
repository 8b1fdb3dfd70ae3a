package yamlsize

import (
	"strings"
	"testing"
)

func TestExpanded(t *testing.T) {
	wide := "a: &a " + strings.Repeat("x", 10_000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]"
	for document, want := range map[string]struct{ atLeast, atMost int }{
		"a: b":             {4, 4},
		"a: &a x\nb: *a":   {4, 20},
		"a: '&' # *\nb: [": {10, 20},
		wide:               {10_000_000, 11_000_000},
		"a: &a [*a]":       {endless, endless},
	} {
		if got := Expanded([]byte(document)); got < want.atLeast || got > want.atMost {
			t.Errorf("%.30q expands to %d", document, got)
		}
	}
}
