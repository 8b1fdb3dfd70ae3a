package installation

import "sync"

// A blueprint may run to its time limit, so one namespace must not get all workers.
const (
	workers      = 8
	perNamespace = 6
)

// shares counts the workers that each namespace has.
type shares struct {
	mu   sync.Mutex
	held map[string]int
}

func (s *shares) take(namespace string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[namespace] == perNamespace {
		return false
	}
	s.held[namespace]++
	return true
}

func (s *shares) giveBack(namespace string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[namespace]--; s.held[namespace] == 0 {
		delete(s.held, namespace)
	}
}
