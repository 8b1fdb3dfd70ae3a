package helm

import (
	"errors"
	"slices"

	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/releaseutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/agent/internal/kubeapi"
	"flotilla.dev/shared/ownership"
)

// remove deletes a release's objects. It spares those that are marked keep or have passed to someone else,
// and CRDs that still have objects.
func (r *run) remove(objects kube.ResourceList) error {
	others, crds := splitCRDs(objects)
	if err := eachByKind(inUninstallOrder(others), r.removeOne); err != nil {
		return err
	}
	return r.removeUnusedCRDs(crds)
}

// inUninstallOrder is Helm's order, but with custom resources first: their operator may be in the same chart.
func inUninstallOrder(objects kube.ResourceList) kube.ResourceList {
	rank := func(object *resource.Info) int {
		return slices.Index(releaseutil.UninstallOrder, identify(object).kind.Kind)
	}
	return slices.SortedStableFunc(slices.Values(objects), func(a, b *resource.Info) int { return rank(a) - rank(b) })
}

// removable returns the UID of the live object if it may be deleted.
func (r *run) removable(object *resource.Info) (*metav1.Preconditions, error) {
	live, err := r.get(object)
	if live == nil {
		return nil, err
	}
	ours := r.owns(live) || r.unmarked[identify(object)] && ownership.ReleaseOf(live).Name == ""
	if !ours || kubeapi.AgentNeeds(r.ownNamespace, live) || live.GetAnnotations()[kube.ResourcePolicyAnno] == kube.KeepPolicy || annotations(object)[kube.ResourcePolicyAnno] == kube.KeepPolicy {
		return nil, nil
	}
	return &metav1.Preconditions{UID: new(live.GetUID())}, nil
}

func (r *run) removeOne(object *resource.Info) error {
	same, err := r.removable(object)
	if same == nil {
		return err
	}
	options := metav1.DeleteOptions{Preconditions: same, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	return client.IgnoreNotFound(r.resource(object.Mapping, object.Namespace).Delete(r.ctx, object.Name, options))
}

func (r *run) removeUnusedCRDs(crds kube.ResourceList) error {
	if len(crds) == 0 {
		return nil
	}
	// A CRD may have moved from templates/ to crds/.
	moved, err := r.buildCRDs()
	if err != nil {
		return err
	}
	var errs []error
	for _, crd := range without(crds, moved) {
		used, err := r.hasObjects(crd)
		if used {
			r.warnings = append(r.warnings, identify(crd).String()+" left the chart and stays, because it still has objects")
		} else if err == nil {
			err = r.removeOne(crd)
			r.discovery.Changed()
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
