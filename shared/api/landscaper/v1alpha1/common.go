package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Phase is where an object stands in its job.
type Phase string

// The phases of Installations, Executions and DeployItems.
const (
	PhaseInit            Phase = "Init"
	PhaseCleanupOrphaned Phase = "CleanupOrphaned"
	PhaseObjectsCreated  Phase = "ObjectsCreated"
	PhaseProgressing     Phase = "Progressing"
	PhaseCompleting      Phase = "Completing"
	PhaseSucceeded       Phase = "Succeeded"
	PhaseFailed          Phase = "Failed"
	PhaseInitDelete      Phase = "InitDelete"
	PhaseTriggerDelete   Phase = "TriggerDelete"
	PhaseDeleting        Phase = "Deleting"
	PhaseDeleteFailed    Phase = "DeleteFailed"
)

// Final reports whether the phase ends a job.
func (p Phase) Final() bool { return p == PhaseSucceeded || p == PhaseFailed || p == PhaseDeleteFailed }

// OfDeletion reports whether the phase belongs to a job that deletes.
func (p Phase) OfDeletion() bool {
	return p == PhaseInitDelete || p == PhaseTriggerDelete || p == PhaseDeleting || p == PhaseDeleteFailed
}

// JobStatus is the status that Installations, Executions and DeployItems share.
type JobStatus struct {
	// Phase is where the object stands. A final phase is about the current job only if the two job IDs are equal.
	Phase Phase `json:"phase,omitempty"`
	// JobID is the job that the object was last given. One ID spans a whole tree.
	JobID string `json:"jobID,omitempty"`
	// JobIDFinished is the job that it last finished.
	JobIDFinished string `json:"jobIDFinished,omitempty"`
	// ObservedGeneration is the generation that the job works on.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// LastError says why the job failed, or what it waits for.
	LastError *Error `json:"lastError,omitempty"`
	// PhaseTransitionTime is when the phase last changed.
	PhaseTransitionTime *metav1.Time `json:"phaseTransitionTime,omitempty"`
	// TransitionTimes says when the job reached each stage.
	TransitionTimes TransitionTimes `json:"transitionTimes,omitzero,omitempty"`
}

// Running reports whether the object has work.
func (s *JobStatus) Running() bool { return s.JobID != s.JobIDFinished }

// TransitionTimes says when a job reached each stage.
type TransitionTimes struct {
	// TriggerTime is when the job was given.
	TriggerTime *metav1.Time `json:"triggerTime,omitempty"`
	// InitTime is when work began.
	InitTime *metav1.Time `json:"initTime,omitempty"`
	// WaitTime is when the children were started.
	WaitTime *metav1.Time `json:"waitTime,omitempty"`
	// FinishedTime is when the job ended.
	FinishedTime *metav1.Time `json:"finishedTime,omitempty"`
}

// ErrorCode sorts errors for scripts.
type ErrorCode string

// The codes of an Error.
const (
	CodeConfiguration ErrorCode = "ERR_CONFIGURATION_PROBLEM"
	CodeTimeout       ErrorCode = "ERR_TIMEOUT"
	CodeCycle         ErrorCode = "ERR_CYCLIC_DEPENDENCIES"
	CodeUnfinished    ErrorCode = "ERR_UNFINISHED"
	CodeInfo          ErrorCode = "ERR_FOR_INFO_ONLY"
)

// Error is a failure, or a wait.
type Error struct {
	// Operation is what was being done.
	Operation string `json:"operation,omitempty"`
	// Reason is one word for the cause.
	Reason string `json:"reason,omitempty"`
	// Message says what is wrong.
	Message string `json:"message,omitempty"`
	// Codes sort the error. ERR_UNFINISHED marks a wait.
	Codes []ErrorCode `json:"codes,omitempty"`
	// LastTransitionTime is when the reason last changed.
	LastTransitionTime *metav1.Time `json:"lastTransitionTime,omitempty"`
	// LastUpdateTime is when the message last changed.
	LastUpdateTime *metav1.Time `json:"lastUpdateTime,omitempty"`
}

// Ref names an object, which is always sought in the namespace of the one that refers to it.
type Ref struct {
	// Name is the object's name.
	Name string `json:"name"`
	// Namespace is for information.
	Namespace string `json:"namespace,omitempty"`
}

// LocalRef names a Secret or ConfigMap in the same namespace.
type LocalRef struct {
	// Name is the object's name.
	Name string `json:"name"`
	// Key selects one entry.
	Key string `json:"key,omitempty"`
}

// GuardedRef names the Secret that holds what a guarded installation would have written into this object.
type GuardedRef struct {
	// Name is the Secret's name. The content is under its key config.
	Name string `json:"name"`
	// Revision is a keyed hash of the content, so that a change to that is a change to this object.
	Revision string `json:"revision,omitempty"`
}

// Duration is a Go duration such as 90s, or "none".
//
// +kubebuilder:validation:Pattern=`^(none|0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$`
type Duration string

// Or returns the duration, zero for "none", or the fallback if it is not set.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == "" {
		return fallback
	}
	parsed, _ := time.ParseDuration(string(d)) // the schema lets only "none" fail
	return parsed
}
