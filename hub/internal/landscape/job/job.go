// Package job holds the protocol that Installations, Executions and DeployItems share: a parent gives
// a child its job ID, and the child works until it has recorded that ID as finished.
package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/hub/internal/landscape/dataflow"
	ls "flotilla.dev/shared/api/landscaper/v1alpha1"
	"flotilla.dev/shared/text"
)

const maxMessage = 2048

// Object is anything that has jobs.
type Object interface {
	client.Object
	Job() *ls.JobStatus
}

// Problem is an error that goes into lastError. Any other error is passing, and is retried.
type Problem struct {
	Reason  string
	Code    ls.ErrorCode
	Message string
}

func (p *Problem) Error() string { return p.Message }

// Fail returns a Problem that ends the job.
func Fail(reason, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	problem := &Problem{reason, ls.CodeConfiguration, err.Error()}
	if errors.As(err, new(dataflow.CycleError)) {
		problem.Code = ls.CodeCycle
	}
	return problem
}

// Wait returns a Problem that keeps the object in its phase until a watch brings news.
func Wait(reason, format string, args ...any) error {
	return &Problem{reason, ls.CodeUnfinished, fmt.Sprintf(format, args...)}
}

// Missing turns the absence of an object into a failure, and leaves other errors as they are.
func Missing(err error, reason, format string, args ...any) error {
	if apierrors.IsNotFound(err) {
		return Fail(reason, format, args...)
	}
	return err
}

// Refused turns the API server's refusal of a generated object into a failure.
func Refused(err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return Fail("InvalidObject", "%w", err)
	}
	return err
}

// Start gives an object a job. A final phase stays visible until the object takes the job up.
func Start(o Object, id string) {
	status, now := o.Job(), new(metav1.Now())
	status.JobID, status.TransitionTimes = id, ls.TransitionTimes{TriggerTime: now}
	if !status.Phase.Final() {
		status.Phase = ""
	}
	if item, isItem := o.(*ls.DeployItem); isItem {
		item.Status.JobIDGenerationTime, item.Status.LastReconcileTime = now, nil
	}
}

// Give starts a child, unless it has this job already.
func Give(ctx context.Context, c client.Client, child Object, id string) error {
	if child.Job().JobID == id {
		return nil
	}
	Start(child, id)
	return client.IgnoreNotFound(c.Status().Update(ctx, child))
}

// Fresh reports whether an object has a job that it has not taken up yet.
func Fresh(o Object) bool {
	status := o.Job()
	return status.Running() && (status.Phase == "" || status.Phase.Final())
}

// TakeUp begins the work on a fresh job.
func TakeUp(o Object) {
	status := o.Job()
	status.ObservedGeneration, status.TransitionTimes.InitTime = o.GetGeneration(), new(metav1.Now())
	if o.GetDeletionTimestamp() != nil {
		Enter(o, ls.PhaseInitDelete)
	} else {
		Enter(o, ls.PhaseInit)
	}
}

// Enter moves to a phase. A final one finishes the job.
func Enter(o Object, phase ls.Phase) {
	status, now := o.Job(), new(metav1.Now())
	status.Phase, status.PhaseTransitionTime, status.LastError = phase, now, nil
	switch {
	case phase.Final():
		status.JobIDFinished, status.TransitionTimes.FinishedTime = status.JobID, now
	case phase == ls.PhaseProgressing || phase == ls.PhaseDeleting:
		status.TransitionTimes.WaitTime = now
	}
	if item, isItem := o.(*ls.DeployItem); isItem {
		item.Status.DeployItemPhase = phase
	}
}

// Record puts a Problem into the status, and fails the job unless it is a wait. It returns any other error.
func Record(o Object, err error) error {
	var problem *Problem
	if !errors.As(err, &problem) {
		return err
	}
	status, now := o.Job(), new(metav1.Now())
	recorded := &ls.Error{
		Operation: string(status.Phase), Reason: problem.Reason, Message: text.Clip(err.Error(), maxMessage),
		Codes: []ls.ErrorCode{problem.Code}, LastTransitionTime: now, LastUpdateTime: now,
	}
	if last := status.LastError; last != nil && last.Reason == recorded.Reason {
		if recorded.LastTransitionTime = last.LastTransitionTime; last.Message == recorded.Message {
			recorded = last
		}
	}
	if problem.Code != ls.CodeUnfinished {
		// A job that ran when the deletion came ends as what it was, and a deletion follows.
		if status.Phase.OfDeletion() && status.Phase != ls.PhaseDeleteFailed || Fresh(o) && o.GetDeletionTimestamp() != nil {
			Enter(o, ls.PhaseDeleteFailed)
		} else {
			Enter(o, ls.PhaseFailed)
		}
	}
	status.LastError = recorded
	return nil
}

// Save writes the status if it differs from what was read.
func Save(ctx context.Context, c client.Client, before, o Object) error {
	// Writes to the object's metadata have kept its resource version current.
	compared := o.DeepCopyObject().(Object)
	compared.SetResourceVersion(before.GetResourceVersion())
	compared.SetAnnotations(before.GetAnnotations())
	if equality.Semantic.DeepEqual(before, compared) {
		return nil
	}
	return client.IgnoreNotFound(c.Status().Update(ctx, o))
}

// Result ends a reconcile. A conflict means that another is on its way.
func Result(recheck time.Duration, err error) (ctrl.Result, error) {
	if apierrors.IsConflict(err) {
		return ctrl.Result{RequeueAfter: 100 * time.Millisecond}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: recheck}, nil
}

// Summary sorts children by how they stand with a job.
type Summary struct {
	Running, Failed, Succeeded, NotStarted []Object
}

// Summarize sorts children.
func Summarize[T Object](children []T, id string) (s Summary) {
	for _, child := range children {
		switch status := child.Job(); {
		case status.JobID != id:
			s.NotStarted = append(s.NotStarted, child)
		case status.Running():
			s.Running = append(s.Running, child)
		case status.Phase == ls.PhaseSucceeded:
			s.Succeeded = append(s.Succeeded, child)
		default:
			s.Failed = append(s.Failed, child)
		}
	}
	return s
}

// Outcome waits while a child runs, then fails if one failed, and else is nil. It passes on the first cause.
func (s Summary) Outcome() error {
	if len(s.Running) > 0 {
		return Wait("Unfinished", "waiting for %s", describe(s.Running))
	}
	if len(s.Failed) > 0 {
		return &Problem{"ChildFailed", ls.CodeInfo, "failed: " + describe(s.Failed)}
	}
	return nil
}

func describe(children []Object) string {
	var names []string
	for _, child := range children {
		names = append(names, kindOf(child)+" "+child.GetName())
	}
	// A sibling that waits for, or failed because of, another tells less than that other.
	telling := slices.IndexFunc(children, func(child Object) bool {
		last := child.Job().LastError
		return causeOf(last) != "" && last.Reason != ReasonPredecessor && !Fresh(child)
	})
	if telling < 0 {
		return text.List(names, 3)
	}
	names[0], names[telling] = names[telling], names[0]
	return fmt.Sprintf("%s (%s)", text.List(names, 3), causeOf(children[telling].Job().LastError))
}

// causeOf leaves out that a child in turn waits for its own. Else each step of a deep tree would rewrite every status above it.
func causeOf(last *ls.Error) string {
	if last == nil {
		return ""
	} else if last.Reason != "Unfinished" {
		return last.Message
	}
	_, cause, _ := strings.Cut(last.Message, " (")
	return strings.TrimSuffix(cause, ")")
}

// ReasonPredecessor marks a wait for a sibling, or a failure that is only that sibling's.
const ReasonPredecessor = "Predecessor"

func kindOf(o Object) string {
	switch o.(type) {
	case *ls.Installation:
		return "Installation"
	case *ls.Execution:
		return "Execution"
	default:
		return "DeployItem"
	}
}

// Ends reports whether an error ends the job.
func Ends(err error) bool {
	var problem *Problem
	return errors.As(err, &problem) && problem.Code != ls.CodeUnfinished
}

// Steps takes steps until one does not lead to a phase that the job can pass through without storing it.
// After a crash the job repeats those steps.
func Steps(o Object, step func() error, passing ...ls.Phase) error {
	for {
		was := o.Job().Phase
		if err := step(); err != nil || o.Job().Phase == was || !slices.Contains(passing, o.Job().Phase) {
			return err
		}
	}
}
