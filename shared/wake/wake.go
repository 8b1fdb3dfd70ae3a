// Package wake lets background work put an item on a controller's queue.
package wake

import (
	"context"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Source is a controller's source of such calls.
type Source[Item comparable] struct {
	// Initial is reconciled once at the start, whether or not it exists.
	Initial []Item
	queue   atomic.Pointer[workqueue.TypedRateLimitingInterface[Item]]
}

// Start is called by the controller, before its first reconcile.
func (s *Source[Item]) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[Item]) error {
	s.queue.Store(&queue)
	for _, item := range s.Initial {
		s.Wake(item)
	}
	return nil
}

// Wake has an item reconciled. Only work that a reconcile began may call it.
func (s *Source[Item]) Wake(item Item) { (*s.queue.Load()).Add(item) }

func (s *Source[Item]) String() string { return "background work" }

// Objects is the Source of an ordinary controller.
type Objects struct{ Source[reconcile.Request] }

// Wake has an object reconciled.
func (o *Objects) Wake(key client.ObjectKey) { o.Source.Wake(reconcile.Request{NamespacedName: key}) }
