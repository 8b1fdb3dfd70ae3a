// Package wake lets background work put an object on a controller's queue.
package wake

import (
	"context"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Source is a controller's source of such calls.
type Source struct {
	// Initial is reconciled once at the start, whether or not it exists.
	Initial []client.ObjectKey
	queue   atomic.Pointer[queue]
}

// Start is called by the controller, before its first reconcile.
func (s *Source) Start(_ context.Context, q queue) error {
	s.queue.Store(&q)
	for _, key := range s.Initial {
		s.Wake(key)
	}
	return nil
}

// Wake has an object reconciled.
func (s *Source) Wake(key client.ObjectKey) {
	(*s.queue.Load()).Add(reconcile.Request{NamespacedName: key})
}

func (s *Source) String() string { return "background work" }
