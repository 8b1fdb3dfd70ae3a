package assignment

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"flotilla.dev/agent/internal/helm"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
	"flotilla.dev/shared/payload"
	"flotilla.dev/shared/text"
)

const (
	maxRetryDelay = 2 * time.Minute
	// slowAfter is when an action that is not waiting, but slow, stops holding up the others.
	slowAfter = 10 * time.Second
	// reportWaitsAfter spares the hub a status write for each short wait.
	reportWaitsAfter = time.Second
)

// task works on one Assignment until nothing is left to do. One release has one Assignment, so this is its lock.
type task struct {
	*runner
	name string
	// latest and supersede are guarded by the runner's mutex.
	latest    *fleet.Assignment
	supersede context.CancelCauseFunc
}

func (t *task) run() {
	var reporter *reporter
	for finished := (*fleet.Assignment)(nil); ; {
		assignment, current := t.next(finished)
		if assignment == nil {
			return
		}
		if reporter == nil || reporter.uid != assignment.UID {
			reporter = newReporter(t.hub, assignment)
		}
		t.work(current, assignment, reporter)
		finished = assignment
	}
}

// next returns the spec to work on, with a context that ends when another replaces it. Without one the task ends.
func (t *task) next(finished *fleet.Assignment) (*fleet.Assignment, context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.supersede(nil)
	if t.ctx.Err() != nil || t.latest == nil || t.latest.Done() || sameSpec(t.latest, finished) {
		delete(t.tasks, t.name)
		return nil, nil
	}
	var current context.Context
	current, t.supersede = context.WithCancelCause(t.ctx)
	return t.latest, current
}

// work returns once the spec is carried out and reported, or is no longer current. Retries never run out.
func (t *task) work(current context.Context, assignment *fleet.Assignment, reporter *reporter) {
	logger := log.FromContext(t.ctx).WithValues("owner", assignment.Spec.Owner.String(), "intent", assignment.Spec.Intent)
	retry := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(time.Second), backoff.WithMaxInterval(maxRetryDelay), backoff.WithMaxElapsedTime(0))
	for {
		began := time.Now()
		status, err := t.attempt(current, assignment, reporter)
		if err != nil && current.Err() != nil {
			return
		}
		measure(assignment.Spec.Intent, time.Since(began), err)
		if err != nil {
			logger.Error(err, "Assignment failed")
			status.Phase, status.Message = fleet.AssignmentFailed, err.Error()
		}
		reporter.report(current, assignment.Generation, status)
		if status.Phase == fleet.AssignmentApplied || status.Phase == fleet.AssignmentRemoved {
			logger.Info("Assignment done", "revision", status.ReleaseRevision)
			return
		}
		select {
		case <-current.Done():
			return
		case <-time.After(retry.NextBackOff()):
		}
	}
}

// attempt acts once, and returns the status that follows from it.
func (t *task) attempt(current context.Context, assignment *fleet.Assignment, reporter *reporter) (fleet.AssignmentStatus, error) {
	status, spec := reporter.status, assignment.Spec
	status.FoundVersion = ""
	if part := spec.NotUnderstood(); part != "" {
		return status, payload.TooNew(part)
	}
	if err := t.slots.Acquire(current, 1); err != nil {
		return status, err
	}
	leaveSlot := sync.OnceFunc(func() { t.slots.Release(1) })
	defer leaveSlot()
	defer time.AfterFunc(slowAfter, leaveSlot).Stop()

	work := ptr.Deref(spec.Helm, fleet.HelmWork{})
	request := helm.Request{
		HelmWork: work, Owner: spec.Owner, FirstContact: status.AppliedRevisionHash == "", Superseded: current,
		Archive: func(context.Context) ([]byte, error) { return t.archives.get(work.Chart.Digest) },
		Waiting: func(what string) func() {
			leaveSlot()
			return reporter.reportWait(current, assignment.Generation, what)
		},
	}
	// The hub deletes the payload of work that it calls off, so not even an agent that has yet to hear of that does it.
	var err error
	if len(spec.Payload) > 0 {
		if request.Payload, err = payload.Read(current, t.hub, assignment.Namespace, spec.Payload); err != nil {
			return status, err
		}
	}
	if spec.Helm == nil && request.Payload.Item == nil {
		return status, payload.TooNew("it is neither a release nor manifests")
	}
	if spec.Intent == fleet.IntentAbsent {
		if err := t.installer.Uninstall(t.ctx, request); err != nil {
			return status, err
		}
		return fleet.AssignmentStatus{Phase: fleet.AssignmentRemoved}, nil
	}
	result, err := t.installer.Apply(t.ctx, request)
	if err == nil && result.Item != nil {
		err = returnResult(current, t.hub, assignment, result.Item)
	}
	if err != nil {
		return status, err
	}
	if result.FoundVersion != "" {
		status.Phase, status.FoundVersion = fleet.AssignmentWorking, text.Clip(result.FoundVersion, 256)
		status.Message = fmt.Sprintf("found the release at version %s, which an empty version keeps", result.FoundVersion)
		return status, nil
	}
	return fleet.AssignmentStatus{
		Phase: fleet.AssignmentApplied, AppliedRevisionHash: spec.RevisionHash, ReleaseRevision: int32(result.Revision),
		Notes: result.Notes, Message: strings.Join(result.Warnings, "; "),
	}, nil
}
