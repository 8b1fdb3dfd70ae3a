package helmrequest

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/utils/ptr"

	"flotilla.dev/hub/internal/assignment"
	appv1 "flotilla.dev/shared/api/app/v1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// target is one cluster that should run the release.
type target struct {
	cluster *fleet.FleetCluster
	current *fleet.Assignment
	track   assignment.Track
	values  variant
	rivals  []fleet.Owner
	// wanted is its Assignment for the wanted revision. It is nil only if held says why.
	wanted *assignment.Desired
	// held, if it has a state, keeps that from being written.
	held outcome
	// notYet says why the rollout does not admit the cluster, and stageRevision what its stage has meanwhile.
	notYet        string
	stageRevision int64
}

func (t *target) installed() bool {
	return t.current != nil && t.current.Spec.Intent == fleet.IntentPresent && !t.track.Preview
}

// changedBy reports whether an Assignment would give the cluster another chart or other values.
func (t *target) changedBy(desired *assignment.Desired) bool {
	return !t.installed() || t.current.Spec.RevisionHash != desired.Spec.RevisionHash
}

// desired returns a cluster's Assignment for an edition. The options come from today's spec for any revision.
func (p *pass) desired(t *target, e *edition, v variant) *assignment.Desired {
	spec, work := &p.request.Spec, p.release()
	work.Chart, work.Resync, work.CRDs, work.Rivals = e.chart, e.content.Resync, e.content.CRDs, t.rivals
	work.CreateNamespace, work.ForceAdopt = ptr.Deref(spec.CreateNamespace, true), p.flag(appv1.AnnotationForceAdopt)
	work.Wait, work.Drift = spec.Wait, ptr.Deref(spec.Drift, fleet.DriftPolicy{})
	d := &assignment.Desired{Spec: p.specFor(t.cluster, fleet.IntentPresent, work), Payload: v.payload}
	d.Spec.Payload, d.Spec.RevisionHash = v.payload.Names, v.hash
	if t.installed() {
		d.Track = t.track
		if applied := t.current.Status.AppliedRevisionHash == t.current.Spec.RevisionHash; applied && t.changedBy(d) {
			d.Track.Good, d.Track.GoodChart = t.track.Revision, t.current.Spec.Helm.Chart
		}
	}
	d.Track.Revision, d.Track.Targets, d.Track.Pin = e.number, p.targetsHash(), ""
	return d
}

// prepare works out what the wanted revision means for a cluster.
func (p *pass) prepare(ctx context.Context, t *target, wanted *edition, rivals []appv1.HelmRequest, gate gate) {
	var senior *fleet.Owner
	if t.rivals, senior = p.contest(t.cluster, t.current, rivals); senior != nil {
		t.held = p.refusedFor(*senior)
		return
	}
	chart, keepVersion, err := wanted.chart, "", t.values.err
	if err == nil && p.request.Spec.RollbackTo == 0 {
		keepVersion = p.keepVersion()
		chart, err = p.chartFor(ctx, t.current, chart)
	}
	if err != nil {
		if t.held = (outcome{state: appv1.ClusterFailed, message: err.Error()}); inProgress(err) {
			t.held.state = appv1.ClusterPending
		}
		return
	}
	t.wanted = p.desired(t, wanted, t.values)
	t.wanted.Spec.Helm.Chart, t.wanted.Spec.Helm.KeepVersion = chart, keepVersion
	t.wanted.Track.Failed, t.wanted.Track.Failure, t.wanted.Track.Pin = 0, "", p.pinForAssignment()
	// Dependencies hold back changes, and never a release that has these values already.
	if t.changedBy(t.wanted) {
		if t.held = gate(t.cluster); p.request.Status.Rollout != nil && (!t.installed() || t.track.Revision != wanted.number) {
			t.wanted.Track.Rollout = p.request.Status.Rollout.Serial
		}
	}
}

func (p *pass) planInstall(ctx context.Context, t *target, gate gate) plan {
	if t.wanted == nil {
		return plan{outcome: t.held}
	}
	// A restored hub does not know what a cluster runs, so it asks.
	if p.Paused && (t.current == nil || t.track.Preview) {
		t.wanted.Spec.Suspend, t.wanted.Track.Preview = true, true
		return plan{Desired: t.wanted}
	}
	wanted := t.wanted.Track.Revision
	has, joins := t.installed() && t.track.Revision == wanted, t.current == nil || t.track.Preview
	if p.request.Spec.OnFailure == appv1.FailureRollback && t.installed() {
		failsNow := has && !t.changedBy(t.wanted) && t.current.CurrentPhase() == fleet.AssignmentFailed &&
			t.current.Status.AppliedRevisionHash != t.current.Spec.RevisionHash && t.track.Good != 0 && t.track.Good != wanted
		if failsNow || t.track.Failed == wanted {
			return p.planRollback(ctx, t)
		}
	}
	if has || t.notYet == "" || t.installed() && t.track.Failed == wanted || joins && t.stageRevision == wanted {
		if t.held.state != "" {
			return plan{outcome: t.held}
		}
		return plan{Desired: t.wanted}
	}
	// It stays on an earlier revision, with the current content of that one's Secrets.
	number := t.stageRevision
	if t.installed() {
		number = t.track.Revision
	}
	next := plan{outcome: cmp.Or(t.held, waiting("%s", t.notYet))}
	if earlier := p.earlier(ctx, t, number); earlier != nil && number != wanted && (!t.changedBy(earlier) || gate(t.cluster).state == "") {
		next.Desired = earlier
	}
	if !t.changedBy(t.wanted) {
		next.outcome = outcome{}
	}
	return next
}

// earlier returns a cluster's Assignment for a kept revision, or nil if that cannot be had.
func (p *pass) earlier(ctx context.Context, t *target, number int64) *assignment.Desired {
	kept, err := p.keptEdition(ctx, number)
	if err != nil {
		return nil
	}
	v := p.variantFor(ctx, kept, t.cluster)
	if v.err != nil {
		return nil
	}
	desired := p.desired(t, kept, v)
	// The cluster may have kept the version of a release that was there first.
	switch work := desired.Spec.Helm; {
	case !t.installed():
		work.KeepVersion = p.keepVersion()
	case number == t.track.Revision:
		work.Chart, work.KeepVersion = t.current.Spec.Helm.Chart, t.current.Spec.Helm.KeepVersion
	case number == t.track.Good:
		work.Chart = t.track.GoodChart
	}
	return desired
}

// planRollback gives a cluster its last good revision, and keeps it there until another is wanted.
func (p *pass) planRollback(ctx context.Context, t *target) plan {
	wanted, number, failure := t.wanted.Track.Revision, t.track.Revision, t.track.Failure
	if t.track.Failed != wanted {
		number, failure = t.track.Good, t.current.Status.Message
	}
	good := p.earlier(ctx, t, number)
	if good == nil && t.track.Failed != wanted {
		return plan{Desired: t.wanted}
	} else if good != nil {
		good.Track.Failed, good.Track.Failure = wanted, failure
	}
	return plan{Desired: good, outcome: outcome{state: appv1.ClusterRolledBack, message: fmt.Sprintf("revision %d failed, so it was given revision %d: %s", wanted, number, failure)}}
}
