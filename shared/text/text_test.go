package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClipKeepsBothEndsAndValidText(t *testing.T) {
	for limit := 30; limit < 40; limit++ {
		got := Clip("object "+strings.Repeat("€", 100)+" cause", limit)
		if len(got) > limit || !utf8.ValidString(got) || !strings.HasPrefix(got, "object") || !strings.HasSuffix(got, "cause") {
			t.Errorf("limit %d gives %q", limit, got)
		}
	}
}

func TestListCountsTheRest(t *testing.T) {
	if got := List([]string{"a", "b", "c", "d"}, 2); got != "a, b and 2 more" {
		t.Errorf("got %q", got)
	}
}
