package helmrequest

import (
	"context"
	"errors"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"flotilla.dev/hub/internal/assignment"
	"flotilla.dev/hub/internal/partial"
	appv1 "flotilla.dev/shared/api/app/v1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// remove uninstalls a deleted request's release everywhere, and then lets the request go.
func (p *pass) remove(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.request, appv1.Finalizer) && !controllerutil.ContainsFinalizer(p.request, appv1.LegacyFinalizer) {
		return nil
	}
	if going, err := partial.CRDIsGoing(ctx, p.live, "helmrequests."+appv1.GroupVersion.Group); err != nil {
		return err
	} else if going {
		return p.dropFinalizers(ctx)
	}
	// The cache may still show a request that went with an earlier CRD.
	var stored appv1.HelmRequest
	if err := p.live.Get(ctx, p.key, &stored); err != nil || stored.ResourceVersion != p.request.ResourceVersion {
		return client.IgnoreNotFound(err)
	}
	gate, err := p.uninstallGate(ctx)
	if err != nil {
		return err
	}
	outcomes, err := p.eachCluster(ctx, func(cluster *fleet.FleetCluster, current *fleet.Assignment) plan {
		return p.planUninstall(cluster, current, gate)
	})
	if err != nil || slices.ContainsFunc(outcomes, func(o outcome) bool { return o.state != "" && o.state != appv1.ClusterLeftBehind }) {
		return errors.Join(err, p.writeStatus(ctx, findings{outcomes: outcomes, targeted: p.countTargets()}))
	}
	if err := p.revisions.DeleteAll(ctx, p.request); err != nil {
		return err
	}
	if err := p.dropFinalizers(ctx); err != nil {
		return err
	}
	p.events.Eventf(p.request, nil, corev1.EventTypeNormal, "SuccessfulDelete", "Uninstall", "No cluster has the release under this request any more")
	return nil
}

func (p *pass) planUninstall(cluster *fleet.FleetCluster, current *fleet.Assignment, gate gate) plan {
	// Registering a cluster again drops its Assignments and leaves its releases, so a target without one
	// is asked too. An agent uninstalls only what this request installed.
	mayHaveRelease := p.targets(cluster) && (p.request.Status.Chart != nil || p.inherited())
	if current != nil {
		mayHaveRelease = current.Spec.Intent != fleet.IntentOrphaned
	}
	if _, allowed := cluster.AccessFor(p.key.Namespace); !mayHaveRelease || !allowed {
		return plan{}
	}
	if current == nil || current.Spec.Intent != fleet.IntentAbsent {
		if held := gate(cluster); held.state != "" {
			return plan{outcome: held}
		}
	}
	return plan{Desired: p.uninstallOrder(cluster)}
}

func (p *pass) uninstallOrder(cluster *fleet.FleetCluster) *assignment.Desired {
	work := p.release()
	work.Inherited = p.inherited()
	work.KeepResources, work.SkipDeleteHooks = p.flag(appv1.AnnotationKeepResources), p.flag(appv1.AnnotationSkipDeleteHooks)
	return &assignment.Desired{Spec: p.specFor(cluster, fleet.IntentAbsent, work)}
}

// inherited reports whether it was captain that last synced the request. Its hashes are decimal numbers.
func (p *pass) inherited() bool {
	_, err := strconv.ParseUint(p.request.Status.LastSpecHash, 10, 64)
	return err == nil
}

func (p *pass) dropFinalizers(ctx context.Context) error {
	return client.IgnoreNotFound(p.editFinalizers(ctx, func() bool {
		controllerutil.RemoveFinalizer(p.request, appv1.Finalizer)
		controllerutil.RemoveFinalizer(p.request, appv1.LegacyFinalizer)
		return true
	}))
}
