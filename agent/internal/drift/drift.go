// Package drift finds where a live object differs from its manifest, and undoes that.
package drift

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"flotilla.dev/agent/internal/kubeapi"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// fieldManager is Helm's, since a correction writes what Helm wrote.
const fieldManager = "helm"

// Drift is a difference, with its cure.
type Drift struct {
	// Path is the first field that differs. Values are never shown.
	Path     string
	name     string
	kind     types.PatchType
	patch    []byte
	resource dynamic.ResourceInterface
}

// Exceptions returns the paths of an object that may differ, or that all of it may.
func Exceptions(policy fleet.DriftPolicy, kind, name string) (paths []string, all bool) {
	for _, e := range policy.Ignore {
		if (e.Kind == "" || e.Kind == kind) && (e.Name == "" || e.Name == name) {
			paths, all = append(paths, e.Paths...), all || len(e.Paths) == 0
		}
	}
	return paths, all
}

// Find compares a live object with its manifest, which it changes. Only fields that the manifest sets count, and
// the API server has the last word: what a dry run of the cure would not change is a default or a normal form.
func Find(ctx context.Context, cluster dynamic.Interface, mapping *meta.RESTMapping, manifest, live *unstructured.Unstructured, ignored []string) (*Drift, error) {
	wanted := setFields(manifest.Object)
	for _, pointer := range ignored {
		accept(wanted, live.Object, pointer)
	}
	if replicas, set, _ := unstructured.NestedFieldNoCopy(wanted, "spec", "replicas"); set &&
		firstDifference(map[string]any{"replicas": replicas}, live.Object["spec"]) != "" {
		if scaled, err := autoscaled(ctx, cluster, live); err != nil {
			return nil, err
		} else if scaled {
			accept(wanted, live.Object, "/spec/replicas")
		}
	}
	suspect := firstDifference(wanted, live.Object)
	if suspect == "" {
		return nil, nil
	}
	d := &Drift{Path: suspect, name: live.GetName(), resource: kubeapi.Resource(cluster, mapping, live.GetNamespace())}
	if err := d.makePatch(manifest, live); err != nil {
		return nil, err
	}
	cured, err := d.resource.Patch(ctx, d.name, d.kind, d.patch, metav1.PatchOptions{FieldManager: fieldManager, DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsInvalid(err) {
		// The field is immutable, so the object was made anew with another value.
		return d, nil
	} else if err != nil {
		return nil, err
	}
	before, after := content(live), content(cured)
	if d.Path = cmp.Or(firstDifference(after, before), firstDifference(before, after)); d.Path == "" {
		return nil, nil
	}
	return d, nil
}

// makePatch makes the patch that helm upgrade would. It holds only for the object as it was read.
func (d *Drift) makePatch(manifest, live *unstructured.Unstructured) error {
	wanted, wantedErr := manifest.MarshalJSON()
	current, currentErr := live.MarshalJSON()
	if err := errors.Join(wantedErr, currentErr); err != nil {
		return err
	}
	typed, err := scheme.Scheme.New(live.GroupVersionKind())
	if d.kind = types.StrategicMergePatchType; err == nil {
		var fields strategicpatch.PatchMetaFromStruct
		if fields, err = strategicpatch.NewPatchMetaFromStruct(typed); err == nil {
			d.patch, err = strategicpatch.CreateThreeWayMergePatch(wanted, wanted, current, fields, true)
		}
	} else {
		d.kind = types.MergePatchType
		d.patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(wanted, wanted, current)
	}
	var patch unstructured.Unstructured
	if err == nil {
		err = utiljson.Unmarshal(d.patch, &patch.Object)
	}
	if err != nil {
		// The library's errors quote whole objects.
		return errors.New("no patch can be made for it")
	}
	patch.SetResourceVersion(live.GetResourceVersion())
	d.patch, err = utiljson.Marshal(patch.Object)
	return err
}

func content(object *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(object.Object)
	delete(fields, "status")
	fields["metadata"] = map[string]any{}
	for _, key := range []string{"labels", "annotations", "finalizers"} {
		fields["metadata"].(map[string]any)[key], _, _ = unstructured.NestedFieldNoCopy(object.Object, "metadata", key)
	}
	return fields
}

func autoscaled(ctx context.Context, cluster dynamic.Interface, live *unstructured.Unstructured) (bool, error) {
	scalers, err := cluster.Resource(autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers")).Namespace(live.GetNamespace()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(scalers.Items, func(scaler unstructured.Unstructured) bool {
		target, _, _ := unstructured.NestedStringMap(scaler.Object, "spec", "scaleTargetRef")
		return target["kind"] == live.GetKind() && target["name"] == live.GetName()
	}), nil
}

// Correct applies the cure.
func (d *Drift) Correct(ctx context.Context) error {
	_, err := d.resource.Patch(ctx, d.name, d.kind, d.patch, metav1.PatchOptions{FieldManager: fieldManager})
	return err
}

// Recreate brings back an object that was deleted.
func Recreate(ctx context.Context, resource dynamic.ResourceInterface, manifest *unstructured.Unstructured) error {
	_, err := resource.Create(ctx, manifest, metav1.CreateOptions{FieldManager: fieldManager})
	return err
}
