package helmrequest

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/hub/internal/assignment"
	"flotilla.dev/hub/internal/values"
	appv1 "flotilla.dev/shared/api/app/v1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

const defaultTimeout = 5 * time.Minute

// flag reads a switch. Captain's documentation writes True, so case does not count.
func (p *pass) flag(annotation string) bool {
	return strings.EqualFold(p.request.Annotations[annotation], "true")
}

// release returns the fields that installs and uninstalls share.
func (p *pass) release() *fleet.HelmWork {
	return &fleet.HelmWork{
		ReleaseName: p.request.ReleaseName(), Namespace: p.request.ReleaseNamespace(),
		Timeout: ptr.Deref(p.request.Spec.Timeout, metav1.Duration{Duration: defaultTimeout}),
	}
}

// revision is what every cluster should get.
type revision struct {
	spec    fleet.AssignmentSpec
	payload *assignment.Payload
	rivals  []appv1.HelmRequest
}

// sync brings the Assignments in line with the request. It returns nil findings only with an error.
func (p *pass) sync(ctx context.Context) (*findings, error) {
	chart, chartErr := p.resolveChart(ctx)
	if cluster := p.clusterNamed(namedTarget(p.request)); chartErr == nil && cluster != nil {
		// With one cluster, the version found there becomes the request's own.
		chart, chartErr = p.chartFor(ctx, p.owned[cluster.CurrentNamespace()], chart)
	}
	if chartErr == nil {
		if err := p.pin(ctx, chart); err != nil {
			return nil, err
		}
	}
	content, valuesErr := values.Compose(ctx, p.live, p.request)
	if obstacle := cmp.Or(p.checkNamedTarget(), valuesErr, chartErr); obstacle != nil {
		if !inProgress(obstacle) {
			// Watches tell of mended objects. This covers errors of the API server.
			p.recheck = 30 * time.Second
		}
		return &findings{obstacle: obstacle, targeted: p.countTargets()}, nil
	}
	work := p.release()
	work.Chart, work.Resync, work.CRDs = chart, p.request.Annotations[appv1.AnnotationResync], p.request.Spec.CRDs
	wanted := revision{spec: fleet.AssignmentSpec{Owner: ownerOf(p.key), Intent: fleet.IntentPresent, Helm: work}}
	var err error
	if wanted.payload, err = p.Assignments.NewPayload(ownerOf(p.key), assignmentName(p.request), content); err != nil {
		return nil, err
	}
	wanted.spec.Payload = wanted.payload.Names
	if wanted.spec.RevisionHash, err = p.Assignments.Hash(chart.Digest, wanted.spec.Payload, work.Resync, work.CRDs); err != nil {
		return nil, err
	}
	work.KeepVersion, work.CreateNamespace, work.ForceAdopt = p.keepVersion(), ptr.Deref(p.request.Spec.CreateNamespace, true), p.flag(appv1.AnnotationForceAdopt)

	if wanted.rivals, err = p.rivals(ctx); err != nil {
		return nil, err
	}
	gate, err := p.installGate(ctx, wanted.spec.RevisionHash)
	if err != nil {
		return nil, err
	}
	found := &findings{revisionHash: wanted.spec.RevisionHash, targeted: p.countTargets()}
	found.outcomes, err = p.eachCluster(ctx, func(cluster *fleet.FleetCluster, current *fleet.Assignment) plan {
		if !targets(p.request, cluster) {
			return planDeselected(current)
		}
		return p.planInstall(ctx, cluster, current, wanted, gate)
	})
	return found, err
}

// pin stores the choice of chart before any cluster gets it, so that a crash cannot give two clusters different ones.
func (p *pass) pin(ctx context.Context, chart fleet.ChartRef) error {
	pinned := &appv1.PinnedChart{ChartRef: chart, Key: p.chartKey()}
	if equality.Semantic.DeepEqual(p.request.Status.Chart, pinned) {
		return nil
	}
	p.request.Status.Chart = pinned
	p.request.Status = summarize(p.request, findings{obstacle: errFetching, targeted: p.countTargets()})
	return p.client.Status().Update(ctx, p.request)
}

func (p *pass) countTargets() (count int) {
	for i := range p.clusters {
		if targets(p.request, &p.clusters[i]) {
			count++
		}
	}
	return count
}

// plan is what to do about one cluster: write a spec, or else report an outcome, or nothing.
type plan struct {
	spec    *fleet.AssignmentSpec
	payload *assignment.Payload
	outcome outcome
}

func (p *pass) planInstall(ctx context.Context, cluster *fleet.FleetCluster, current *fleet.Assignment, wanted revision, gate gate) plan {
	rivals, senior := p.contest(cluster, current, wanted.rivals)
	if senior != nil {
		return plan{outcome: p.refusedFor(*senior)}
	}
	chart, err := p.chartFor(ctx, current, wanted.spec.Helm.Chart)
	if inProgress(err) {
		return plan{outcome: outcome{state: appv1.ClusterPending, message: err.Error()}}
	} else if err != nil {
		return plan{outcome: outcome{state: appv1.ClusterFailed, message: err.Error()}}
	}
	// Dependencies hold back changes, and never a release that has this revision already.
	if current == nil || current.Spec.Intent != fleet.IntentPresent || current.Spec.RevisionHash != wanted.spec.RevisionHash {
		if held := gate(cluster); held.state != "" {
			return plan{outcome: held}
		}
	}
	spec := wanted.spec.DeepCopy()
	spec.Helm.Chart, spec.Helm.Rivals = chart, rivals
	return plan{spec: spec, payload: wanted.payload}
}

// planDeselected leaves the release running on a cluster that is no longer a target.
func planDeselected(current *fleet.Assignment) plan {
	if current == nil || current.Spec.Intent == fleet.IntentAbsent {
		return plan{}
	}
	spec := current.Spec.DeepCopy()
	spec.Intent, spec.Payload = fleet.IntentOrphaned, nil
	return plan{spec: spec}
}

// eachCluster plans for every cluster in turn, and carries the plans out at once.
func (p *pass) eachCluster(ctx context.Context, planFor func(*fleet.FleetCluster, *fleet.Assignment) plan) ([]outcome, error) {
	outcomes := make([]outcome, len(p.clusters))
	var writes errgroup.Group
	writes.SetLimit(assignment.MaxWrites / 2)
	for i := range p.clusters {
		cluster := &p.clusters[i]
		next := planFor(cluster, p.owned[cluster.CurrentNamespace()])
		if next.spec == nil && next.outcome.state == "" {
			continue
		}
		writes.Go(func() (err error) {
			outcomes[i], err = p.carryOut(ctx, cluster, next)
			outcomes[i].cluster = cluster.Name
			return err
		})
	}
	return outcomes, writes.Wait()
}

func (p *pass) carryOut(ctx context.Context, cluster *fleet.FleetCluster, next plan) (outcome, error) {
	if cluster.CurrentNamespace() == "" {
		return outcome{state: appv1.ClusterPending, message: "the cluster is being registered"}, nil
	}
	if next.spec == nil {
		return next.outcome, nil
	}
	next.spec.Cluster = cluster.Name
	written, err := p.Assignments.Put(ctx, client.ObjectKey{Namespace: cluster.CurrentNamespace(), Name: assignmentName(p.request)}, *next.spec, next.payload)
	var claimed *assignment.ClaimedError
	switch {
	case errors.As(err, &claimed) && next.spec.Intent != fleet.IntentPresent:
		return outcome{}, nil
	case claimed != nil:
		return p.refusedFor(claimed.By), nil
	case err != nil:
		return outcome{state: appv1.ClusterPending, message: "writing the Assignment: " + err.Error()}, err
	}
	return outcomeOf(cluster, written), nil
}
