package trigger

import (
	"context"
	"time"
)

// plan is what a workload's tracked configs call for.
type plan struct {
	// stamps holds the template annotations that are behind, and changed names their configs.
	stamps  map[string]string
	changed []string
	// missing names the configs to warn of. If new pods could not start for one, the plan is blocked.
	missing []string
	blocked bool
}

// planFor compares stamps with the configs as they were after the given time.
func (c *configs) planFor(ctx context.Context, namespace string, all []tracked, stamps map[string]string, after time.Time) (plan, error) {
	p := plan{stamps: map[string]string{}}
	for _, t := range all {
		h, found, err := c.hashes(ctx, configKey{namespace, t.config}, after)
		switch {
		case err != nil:
			return plan{}, err
		case !found && (t.listed || t.required):
			p.missing, p.blocked = append(p.missing, t.String()), p.blocked || t.required
		case found && !h.matches(stamps[t.stampKey()]):
			p.stamps[t.stampKey()], p.changed = h.current, append(p.changed, t.String())
		}
	}
	return p, nil
}

// Debounce says how long changes are gathered into one rollout.
type Debounce struct {
	// Quiet is how long the tracked configs must stay unchanged, and Max how long a change waits at most.
	Quiet, Max time.Duration
}

// burst is a run of changes that has not been rolled out yet.
type burst struct {
	state       string
	first, last time.Time
}

// see notes the state of a workload and its configs.
func (b burst) see(state string, now time.Time) burst {
	if b.state == "" {
		b.first = now
	}
	if b.state != state {
		b.state, b.last = state, now
	}
	return b
}

func (d Debounce) remaining(b burst, now time.Time) time.Duration {
	return min(b.last.Add(d.Quiet).Sub(now), b.first.Add(d.Max).Sub(now))
}
