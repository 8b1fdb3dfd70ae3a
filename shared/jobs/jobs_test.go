package jobs

import (
	"context"
	"testing"
)

func TestNewInputCancelsTheOldJobAndItsResultIsKept(t *testing.T) {
	finished, cancelled := make(chan string), make(chan struct{})
	set := New[string, int](t.Context(), func(owner string) { finished <- owner })
	set.Poll("a", "old", func(ctx context.Context) (int, error) { //nolint:errcheck // only starts the job
		<-ctx.Done()
		close(cancelled)
		return 1, nil
	})
	runs := 0
	work := func(context.Context) (int, error) { runs++; return 2, nil }
	if _, done, _ := set.Poll("a", "new", work); done {
		t.Fatal("done before it ran")
	}
	<-cancelled
	<-finished
	for range 2 {
		if value, done, err := set.Poll("a", "new", work); value != 2 || !done || err != nil || runs != 1 {
			t.Fatalf("got %d, %v, %v after %d runs", value, done, err, runs)
		}
	}
}
