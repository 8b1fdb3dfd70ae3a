package assignment

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// maxLag is how long a write may be missing from the cache before it is taken to have been deleted.
const maxLag = 30 * time.Second

// recentWrites shows the hub its own writes before the cache does. Without it, a rollout could take a cluster
// that it has just changed for one that is healthy, or not in flight.
type recentWrites struct {
	mu      sync.Mutex
	byOwner map[fleet.Owner]map[client.ObjectKey]recentWrite
}

type recentWrite struct {
	*fleet.Assignment
	at time.Time
}

func (r *recentWrites) add(a *fleet.Assignment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byOwner[a.Spec.Owner] == nil {
		r.byOwner[a.Spec.Owner] = map[client.ObjectKey]recentWrite{}
	}
	r.byOwner[a.Spec.Owner][client.ObjectKeyFromObject(a)] = recentWrite{a, time.Now()}
}

// over returns what list does, with the writes that it lacks. Two callers must not list at once, or the one
// with the older list could find that the other has dropped a write.
func (r *recentWrites) over(owner fleet.Owner, list func() []*fleet.Assignment) []*fleet.Assignment {
	r.mu.Lock()
	defer r.mu.Unlock()
	all, writes := list(), r.byOwner[owner]
	maps.DeleteFunc(writes, func(_ client.ObjectKey, write recentWrite) bool { return time.Since(write.at) > maxLag })
	unlisted := maps.Clone(writes)
	for i, cached := range all {
		key := client.ObjectKeyFromObject(cached)
		write, found := writes[key]
		if delete(unlisted, key); !found {
			continue
		}
		if order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, write.ResourceVersion); err == nil && order < 0 {
			all[i] = write.Assignment
		} else {
			delete(writes, key)
		}
	}
	for _, write := range unlisted {
		all = append(all, write.Assignment)
	}
	if len(writes) == 0 {
		delete(r.byOwner, owner)
	}
	return all
}

func (r *recentWrites) has(owner fleet.Owner, key client.ObjectKey) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, found := r.byOwner[owner][key]
	return found
}

// forget drops the write of an Assignment that is gone.
func (r *recentWrites) forget(a *fleet.Assignment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if key, writes := client.ObjectKeyFromObject(a), r.byOwner[a.Spec.Owner]; writes[key].Assignment != nil && writes[key].UID == a.UID {
		delete(writes, key)
	}
}
