package installation

import "testing"

func TestOneNamespaceLeavesWorkersForOthers(t *testing.T) {
	s, taken := &shares{held: map[string]int{}}, 0
	for range workers {
		if s.take("greedy") {
			taken++
		}
	}
	if taken == workers || !s.take("other") {
		t.Errorf("one namespace took %d workers, and the shares are %v", taken, s.held)
	}
	if s.giveBack("greedy"); !s.take("greedy") {
		t.Error("a worker that was given back cannot be had")
	}
}
