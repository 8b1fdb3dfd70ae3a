// Package assignment carries out the Assignments that the hub holds for this cluster, and reports on them.
package assignment

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/agent/internal/helm"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

var errSuperseded = errors.New("a newer spec took over")

// Installer does the work on the cluster.
type Installer interface {
	Apply(context.Context, helm.Request) (helm.Result, error)
	Uninstall(context.Context, helm.Request) error
}

// runner keeps one task for each Assignment that has work left. It is the store that a reflector fills.
type runner struct {
	ctx       context.Context
	hub       client.WithWatch
	installer Installer
	archives  *archiveCache
	slots     *semaphore.Weighted
	running   sync.WaitGroup

	mu    sync.Mutex
	tasks map[string]*task
}

// Run works on the Assignments in a hub namespace, so many at a time, until ctx ends.
func Run(ctx context.Context, hub client.WithWatch, namespace string, installer Installer, concurrency int) {
	r := &runner{
		ctx: ctx, hub: hub, installer: installer, archives: newArchiveCache(ctx, hub),
		slots: semaphore.NewWeighted(int64(concurrency)), tasks: map[string]*task{},
	}
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := &fleet.AssignmentList{}
			// Never from a stale cache: an old spec would undo a newer one.
			options.ResourceVersion, options.ResourceVersionMatch = "", ""
			return list, hub.List(ctx, list, &client.ListOptions{Namespace: namespace, Raw: &options, Limit: options.Limit, Continue: options.Continue})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return hub.Watch(ctx, &fleet.AssignmentList{}, &client.ListOptions{Namespace: namespace, Raw: &options})
		},
	}
	// The default back-off would leave a healed link unused for up to a minute.
	reconnect := &wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 10, Cap: 5 * time.Second}
	cache.NewReflectorWithOptions(source, &fleet.Assignment{}, r, cache.ReflectorOptions{Name: "assignments", Backoff: reconnect}).RunWithContext(ctx)
	r.running.Wait()
}

// observe takes note of an Assignment's newest state, which is nil if it is gone.
func (r *runner) observe(name string, latest *fleet.Assignment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.tasks[name]
	switch {
	case t == nil && latest != nil && !latest.Done():
		t = &task{runner: r, name: name, latest: latest, supersede: func(error) {}}
		r.tasks[name] = t
		r.running.Go(t.run)
	case t != nil && !sameSpec(t.latest, latest):
		t.latest = latest
		t.supersede(errSuperseded)
	}
}

func sameSpec(a, b *fleet.Assignment) bool {
	return a != nil && b != nil && a.UID == b.UID && a.Generation == b.Generation
}

func (r *runner) Add(object any) error { return r.Update(object) }

func (r *runner) Update(object any) error {
	assignment := object.(*fleet.Assignment)
	r.observe(assignment.Name, assignment)
	return nil
}

// Delete only stops the work: an Assignment that vanishes uninstalls nothing.
func (r *runner) Delete(object any) error {
	r.observe(object.(*fleet.Assignment).Name, nil)
	return nil
}

func (r *runner) Replace(objects []any, _ string) error {
	latest := map[string]*fleet.Assignment{}
	r.mu.Lock()
	for name := range r.tasks {
		latest[name] = nil
	}
	r.mu.Unlock()
	for _, object := range objects {
		assignment := object.(*fleet.Assignment)
		latest[assignment.Name] = assignment
	}
	for name, assignment := range latest {
		r.observe(name, assignment)
	}
	return nil
}

func (r *runner) Resync() error { return nil }
