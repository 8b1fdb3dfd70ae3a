package helmrequest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	appv1 "flotilla.dev/shared/api/app/v1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// An Assignment is the claim on a release, but Assignments are lost when a cluster is registered again.
// So where there is none the oldest request gets it, and the agent is told who else wants the release:
// it does not take it from one of those.

func bySeniority(a, b appv1.HelmRequest) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
}

// rivals returns the other requests for the same release, oldest first.
func (p *pass) rivals(ctx context.Context) ([]appv1.HelmRequest, error) {
	rivals, err := p.users(ctx, "Assignment", "", assignmentName(p.request))
	rivals = slices.DeleteFunc(rivals, func(r appv1.HelmRequest) bool { return r.UID == p.request.UID || r.DeletionTimestamp != nil })
	slices.SortFunc(rivals, bySeniority)
	return rivals, err
}

// contest returns the rivals to tell a cluster's agent of, or else the older one that this request must yield to.
func (p *pass) contest(cluster *fleet.FleetCluster, current *fleet.Assignment, rivals []appv1.HelmRequest) (others []fleet.Owner, senior *fleet.Owner) {
	holds := current != nil && current.Spec.Intent == fleet.IntentPresent
	if holds && current.Status.AppliedRevisionHash != "" {
		return current.Spec.Helm.Rivals, nil
	}
	for _, rival := range rivals {
		if !targetsOf(&rival)(cluster) {
			continue
		}
		owner := ownerOf(client.ObjectKeyFromObject(&rival))
		if !holds && bySeniority(rival, *p.request) < 0 {
			return nil, &owner
		}
		others = append(others, owner)
	}
	return others, nil
}

func (p *pass) refusedFor(holder fleet.Owner) outcome {
	return outcome{state: appv1.ClusterFailed, message: fmt.Sprintf("release %s/%s belongs to %s: delete that, or give this request another releaseName",
		p.request.ReleaseNamespace(), p.request.ReleaseName(), holder)}
}
