// Package turns keeps one server or one tenant from taking all of something that the hub has little of.
package turns

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// ByKey lets so many callers with the same key go on at once.
type ByKey struct {
	size     int64
	patience time.Duration

	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	places  *semaphore.Weighted
	callers int
	moved   time.Time
}

// New returns a ByKey whose callers do not wait in a line that has stood still for longer than patience.
func New(size int64, patience time.Duration) *ByKey {
	return &ByKey{size: size, patience: patience, lines: map[string]*line{}}
}

// Take waits for a turn, and returns the function that ends it.
func (b *ByKey) Take(ctx context.Context, key string) (end func(), err error) {
	b.mu.Lock()
	l := b.lines[key]
	if l == nil {
		l = &line{places: semaphore.NewWeighted(b.size), moved: time.Now()}
		b.lines[key] = l
	}
	l.callers++
	ctx, cancel := context.WithDeadline(ctx, l.moved.Add(b.patience))
	defer cancel()
	b.mu.Unlock()

	if !l.places.TryAcquire(1) {
		err = l.places.Acquire(ctx, 1)
	}
	leave := func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if l.callers--; l.callers == 0 {
			delete(b.lines, key)
		}
	}
	if err != nil {
		leave()
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	l.moved = time.Now()
	return func() { l.places.Release(1); leave() }, nil
}
