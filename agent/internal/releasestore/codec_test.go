package releasestore

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestABombIsRefused(t *testing.T) {
	// Members of a gzip stream may follow each other.
	bomb := bytes.Repeat(compress(make([]byte, 1<<20)), maxUnpacked>>20+1)
	if err := decodeJSON(bomb, new(string)); err == nil || !strings.Contains(err.Error(), "limit of 160 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzFieldsComeBack(f *testing.F) {
	f.Add("kind: <a>\n")
	f.Add(string(compress([]byte(`{"manifest": "a"}`))))
	f.Fuzz(func(t *testing.T, text string) {
		// As a stored record it may be refused, and must not crash.
		_ = decodeJSON([]byte(text), &helmRecord{Content: &Content{}})
		var back string
		packed, err := encodeJSON(text)
		if err != nil || decodeJSON(packed, &back) != nil || utf8.ValidString(text) && back != text {
			t.Errorf("%q came back as %q: %v", text, back, err)
		}
	})
}
