package turns

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyTheSameKeyWaitsAndOnlyWhileItsLineMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := New(1, time.Minute)
		take := func(key string, granted bool, after time.Duration) func() {
			t.Helper()
			began := time.Now()
			end, err := turns.Take(t.Context(), key)
			if waited := time.Since(began); granted != (err == nil) || waited != after {
				t.Fatalf("%s: got %v after %s", key, err, waited)
			}
			return end
		}
		time.AfterFunc(time.Second, take("a", true, 0))
		end := take("a", true, time.Second)
		take("b", true, 0)()
		take("a", false, time.Minute)
		take("a", false, 0)
		end()
		take("a", true, 0)()
		if len(turns.lines) > 0 {
			t.Errorf("these lines are left: %v", turns.lines)
		}
	})
}
