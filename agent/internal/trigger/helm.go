package trigger

import (
	"context"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/shared/ownership"
)

// Hold keeps triggers off the workloads of a release until the returned function is called. An upgrade writes
// a Secret before the workload that uses it, and the two must make one rollout however long lies between.
func (c *Controller) Hold(release client.ObjectKey) (letGo func()) {
	waiting := map[workloadKey]bool{}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[release] = waiting
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.held, release)
		for key := range waiting {
			c.wake.Wake(key)
		}
	}
}

func (c *Controller) waitsForHelm(key workloadKey, w workload) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting, held := c.held[ownership.ReleaseOf(w)]
	if held {
		waiting[key] = true
	}
	return held
}

// Stamp gives a workload that is about to be applied the stamps that it would get afterwards, which saves
// a second rollout. Other objects are left alone. The stamps are in no stored manifest, so a rollback
// does not bring back old ones.
func (c *Controller) Stamp(ctx context.Context, object *unstructured.Unstructured) error {
	key := workloadKey{object.GetKind(), client.ObjectKeyFromObject(object)}
	if object.GroupVersionKind().Group != appsv1.GroupName || workloadKinds[key.Kind] == nil {
		return nil
	}
	nested, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template")
	raw, _ := nested.(map[string]any)
	var template corev1.PodTemplateSpec
	if raw == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &template) != nil {
		return nil //nolint:nilerr // the API server will say what is wrong with it
	}
	current, err := getWorkload(ctx, c.cached, key)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// Someone may have annotated the workload by hand.
	annotations := map[string]string{}
	maps.Copy(annotations, current.GetAnnotations())
	maps.Copy(annotations, object.GetAnnotations())
	// Stamps that still match stay as they are, in whichever form.
	stamps := map[string]string{}
	for key, stamp := range current.template.Annotations {
		if isStampKey(key) {
			stamps[key] = stamp
		}
	}
	p, err := c.configs.planFor(ctx, key.Namespace, trackedBy(annotations, &template.Spec), stamps, time.Now())
	if !p.blocked || current.GetUID() == "" {
		maps.Copy(stamps, p.stamps)
	}
	if err == nil && len(stamps) > 0 {
		target := childMap(childMap(raw, "metadata"), "annotations")
		for key, stamp := range stamps {
			target[key] = stamp
		}
	}
	return err
}

// childMap returns the map under a key, which it makes if the key is missing or null.
func childMap(parent map[string]any, key string) map[string]any {
	child, isMap := parent[key].(map[string]any)
	if !isMap {
		child = map[string]any{}
		parent[key] = child
	}
	return child
}
