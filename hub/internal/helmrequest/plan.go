package helmrequest

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/hub/internal/assignment"
	appv1 "flotilla.dev/shared/api/app/v1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// plan is what to do about one cluster. With nothing set, its Assignment stays as it is.
type plan struct {
	*assignment.Desired
	// drop is an Assignment that has served its purpose.
	drop *fleet.Assignment
	// outcome, if it has a state, is reported in place of the Assignment's.
	outcome outcome
}

func (p *pass) suspended(cluster *fleet.FleetCluster) bool {
	return p.request.Spec.Suspend || cluster.Spec.Suspend
}

// restrain applies to a plan what holds whatever the request wants: suspension and access.
func (p *pass) restrain(cluster *fleet.FleetCluster, current *fleet.Assignment, next plan) plan {
	suspended := p.suspended(cluster)
	if suspended && next.Desired != nil && next.Spec.Intent != fleet.IntentOrphaned {
		if current == nil || current.Spec.Intent != next.Spec.Intent || current.Spec.RevisionHash != next.Spec.RevisionHash || !current.Done() && current.CurrentPhase() != "" {
			next.outcome = outcome{state: appv1.ClusterSuspended, message: "the request is suspended"}
			if cluster.Spec.Suspend {
				next.outcome.message = "the cluster is suspended"
			}
		}
		next.Desired = nil
	}
	if next.Desired != nil || current == nil || current.Spec.Intent == fleet.IntentAbsent && current.Done() {
		return next
	}
	next.Desired = &assignment.Desired{Spec: current.Spec, Track: assignment.TrackOf(current)}
	account, allowed := cluster.AccessFor(p.key.Namespace)
	if next.Spec.Suspend, next.Spec.ServiceAccount = suspended, account; !allowed {
		next.Spec.Intent, next.Spec.Payload = fleet.IntentOrphaned, nil
	}
	return next
}

// eachCluster plans for every cluster in turn, and carries the plans out at once.
func (p *pass) eachCluster(ctx context.Context, planFor func(*fleet.FleetCluster, *fleet.Assignment) plan) ([]outcome, error) {
	outcomes := make([]outcome, len(p.clusters))
	var writes errgroup.Group
	writes.SetLimit(assignment.MaxWrites / 2)
	for i := range p.clusters {
		cluster := &p.clusters[i]
		current := p.owned[cluster.CurrentNamespace()]
		next := p.restrain(cluster, current, planFor(cluster, current))
		switch {
		case next.drop != nil:
			outcomes[i] = next.report(cluster, nil)
			writes.Go(func() error { return p.Assignments.Delete(ctx, next.drop) })
		case next.Desired == nil:
			outcomes[i] = next.report(cluster, nil)
		case p.Assignments.InPlace(ctx, current, *next.Desired):
			outcomes[i] = next.report(cluster, current)
		default:
			writes.Go(func() (err error) {
				outcomes[i], err = p.carryOut(ctx, cluster, next)
				outcomes[i].cluster = cluster.Name
				return err
			})
		}
	}
	return outcomes, writes.Wait()
}

func (p *pass) carryOut(ctx context.Context, cluster *fleet.FleetCluster, next plan) (outcome, error) {
	if cluster.CurrentNamespace() == "" {
		return outcome{state: appv1.ClusterPending, message: "the cluster is being registered"}, nil
	}
	written, err := p.Assignments.Put(ctx, client.ObjectKey{Namespace: cluster.CurrentNamespace(), Name: assignmentName(p.request)}, *next.Desired)
	var claimed *assignment.ClaimedError
	switch {
	case err == nil:
		return next.report(cluster, written), nil
	case !errors.As(err, &claimed):
		return outcome{state: appv1.ClusterPending, message: "writing the Assignment: " + err.Error()}, err
	case next.Spec.Intent != fleet.IntentPresent:
		return outcome{}, nil
	}
	return p.refusedFor(claimed.By), nil
}

// report returns where a cluster stands after the plan, given its Assignment if it has one.
func (next plan) report(cluster *fleet.FleetCluster, a *fleet.Assignment) (o outcome) {
	if a != nil {
		o = outcomeOf(cluster, a)
	}
	switch own := next.outcome; {
	case own.state == "":
	case own.state == appv1.ClusterWaiting && !cluster.Ready():
		o.state, o.message = appv1.ClusterOffline, "the cluster is offline"
	default:
		// What it runs meanwhile may be in trouble too.
		if o.state == appv1.ClusterFailed || o.state == appv1.ClusterOffline || o.health == fleet.Unhealthy {
			own.message += "; meanwhile: " + o.message
		}
		o.state, o.message, o.notes = own.state, own.message, ""
	}
	o.cluster = cluster.Name
	return o
}
