// Package jobs runs slow work, such as a download, beside a reconciler, so that waiting holds no worker.
package jobs

import (
	"context"
	"sync"
)

// Set runs at most one job per owner and remembers its result.
type Set[Owner comparable, T any] struct {
	ctx    context.Context
	notify func(Owner)

	mu      sync.Mutex
	byOwner map[Owner]*job[T]
}

type job[T any] struct {
	input  string
	cancel context.CancelFunc
	done   bool
	value  T
	err    error
}

// New returns a Set whose jobs end with ctx. It calls notify when a job has finished.
func New[Owner comparable, T any](ctx context.Context, notify func(Owner)) *Set[Owner, T] {
	return &Set[Owner, T]{ctx: ctx, notify: notify, byOwner: map[Owner]*job[T]{}}
}

// Poll returns the result of the owner's job for this input. If there is no such job it starts work,
// and cancels the job for any other input.
func (s *Set[Owner, T]) Poll(owner Owner, input string, work func(context.Context) (T, error)) (value T, done bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.byOwner[owner]
	if current != nil && current.input == input {
		return current.value, current.done, current.err
	}
	if current != nil {
		current.cancel()
	}
	ctx, cancel := context.WithCancel(s.ctx)
	started := &job[T]{input: input, cancel: cancel}
	s.byOwner[owner] = started
	go func() {
		defer cancel()
		value, err := work(ctx)
		s.mu.Lock()
		started.value, started.err, started.done = value, err, true
		s.mu.Unlock()
		if ctx.Err() == nil {
			s.notify(owner)
		}
	}()
	return value, false, nil
}

// Forget cancels the owner's job and drops its result, so that the next Poll starts afresh.
func (s *Set[Owner, T]) Forget(owner Owner) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if current := s.byOwner[owner]; current != nil {
		current.cancel()
		delete(s.byOwner, owner)
	}
}
