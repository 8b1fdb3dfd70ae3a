package monitor

import (
	"context"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/agent/internal/drift"
	"flotilla.dev/agent/internal/health"
	"flotilla.dev/agent/internal/helm"
	"flotilla.dev/agent/internal/kubeapi"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// object is one object of a release, and what was last found out about it.
type object struct {
	helm.Object
	poke func()
	// version is the resource version that the findings are about, and stale says that the object has another.
	version atomic.Pointer[string]
	stale   atomic.Bool
	// applied, while it is current, spares the first read.
	applied atomic.Pointer[unstructured.Unstructured]

	verdict health.Verdict
	// differs says how it differs from the manifest, and cure, if it is not nil, undoes that.
	differs string
	cure    func(context.Context) error
	fight   drift.Fight
}

func (o *object) key() cache.ObjectName { return cache.NewObjectName(o.Namespace, o.Name) }

// changed takes the version that a watch has seen, which is empty if it saw the object go.
func (o *object) changed(version string) {
	if known := o.version.Load(); known == nil || *known != version || version == "" {
		o.applied.Store(nil)
		o.stale.Store(true)
		o.poke()
	}
}

// examine reads an object, and judges it.
func (w *releaseWatch) examine(ctx context.Context, cluster dynamic.Interface, o *object) error {
	manifest := &unstructured.Unstructured{}
	if err := manifest.UnmarshalJSON(o.JSON); err != nil {
		return err
	}
	ignored, excused := drift.Exceptions(w.request.Drift, manifest.GetKind(), o.Name)
	resource := kubeapi.Resource(cluster, o.Mapping, o.Namespace)
	var err error
	live := o.applied.Swap(nil)
	if live == nil {
		o.version.Store(nil)
		live, err = resource.Get(ctx, o.Name, metav1.GetOptions{})
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	o.verdict, o.differs, o.cure = health.Verdict{Health: fleet.Healthy}, "", nil
	compares := !excused && w.request.Drift.Mode != fleet.DriftIgnore
	if err != nil {
		// A Job that has run may be cleaned up, and must not run again.
		if !excused && manifest.GetKind() != "Job" {
			o.verdict = health.Verdict{Health: fleet.Unhealthy, Reason: "it does not exist"}
		}
		if compares && o.verdict.Health != fleet.Healthy {
			o.differs, o.cure = "was deleted", func(ctx context.Context) error {
				if err := w.Triggers.Stamp(ctx, manifest); err != nil {
					return err
				}
				return drift.Recreate(ctx, resource, manifest)
			}
		}
		return nil
	}
	o.version.Store(new(live.GetResourceVersion()))
	if o.verdict = health.Of(live); !compares || live.GetDeletionTimestamp() != nil {
		return nil
	}
	if other := w.request.OtherRelease(live); other != "" {
		o.differs = "has passed to release " + other
		return nil
	}
	found, err := drift.Find(ctx, cluster, o.Mapping, manifest, live, ignored)
	if found != nil {
		o.differs, o.cure = "differs at "+found.Path, found.Correct
	}
	return err
}
