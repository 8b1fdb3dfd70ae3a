package releasestore

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestABombIsRefused(t *testing.T) {
	// Members of a gzip stream may follow each other.
	bomb := bytes.Repeat(gzipOf(deflate(make([]byte, 1<<20))), maxUnpacked>>20+1)
	if err := decodeJSON(bomb, new(string)); err == nil || !strings.Contains(err.Error(), "limit of 160 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzFieldsComeBack(f *testing.F) {
	f.Add("kind: <a>\n")
	f.Add(string(gzipOf(deflate([]byte(`{"manifest": "a"}`)))))
	f.Fuzz(func(t *testing.T, text string) {
		// As a stored record it may be refused, and must not crash.
		_ = decodeJSON([]byte(text), &helmRecord{Content: &Content{}})
		quoted, _ := json.Marshal(text)
		for _, chart := range []json.RawMessage{nil, quoted, quoted} {
			record, back := helmRecord{Name: "a", Content: &Content{Chart: chart, Manifest: text}}, helmRecord{Content: &Content{}}
			packed, err := record.pack()
			if err = errors.Join(err, decodeJSON(packed, &back)); err != nil || utf8.ValidString(text) && !reflect.DeepEqual(back, record) {
				t.Errorf("%q came back as %+v: %v", text, back.Content, err)
			}
		}
	})
}
