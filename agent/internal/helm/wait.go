package helm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/resource"
)

var (
	errTimedOut = errors.New("timed out")
	jobKind     = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}
	podKind     = schema.GroupKind{Kind: "Pod"}
)

// condition judges a live object, which is nil if it does not exist. An error ends the wait.
type condition func(live *unstructured.Unstructured) (met bool, err error)

// await watches objects in turn until each meets the condition. Helm's own waits poll, and cannot be ended.
func (r *run) await(objects kube.ResourceList, what string, timeout time.Duration, met condition) error {
	ctx, cancel := context.WithTimeoutCause(r.Superseded, timeout, fmt.Errorf("%w after %s", errTimedOut, timeout))
	defer cancel()
	for _, object := range objects {
		if object.Name == "" {
			continue
		}
		if err := r.awaitOne(ctx, object, fmt.Sprintf("waiting for %s %s", what, identify(object)), met); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) awaitOne(ctx context.Context, object *resource.Info, waiting string, met condition) error {
	if live, err := r.get(object); err == nil {
		if done, err := met(live); done || err != nil {
			return err
		}
	}
	defer r.Waiting(r.secrets.Text(waiting))()
	for {
		if done, err := r.watchOnce(ctx, object, met); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s: %w", waiting, context.Cause(ctx))
		case <-time.After(time.Second):
		}
	}
}

// watchOnce returns false and no error if it lost sight of the object.
func (r *run) watchOnce(ctx context.Context, object *resource.Info, met condition) (bool, error) {
	objects := r.resource(object.Mapping, object.Namespace)
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", object.Name).String()}
	list, err := objects.List(ctx, options)
	if err != nil {
		// The object's whole API may be gone, which a list reports as an error and a get as absence.
		if live, err := r.get(object); err == nil {
			return met(live)
		}
		return false, nil
	}
	var live *unstructured.Unstructured
	if len(list.Items) > 0 {
		live = &list.Items[0]
	}
	if done, err := met(live); done || err != nil {
		return done, err
	}
	options.ResourceVersion = list.GetResourceVersion()
	watcher, err := objects.Watch(ctx, options)
	if err != nil {
		return false, nil // the caller tries again until its deadline
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		live, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject || event.Type == watch.Error {
			break
		}
		if event.Type == watch.Deleted {
			live = nil
		}
		if done, err := met(live); done || err != nil {
			return done, err
		}
	}
	return false, nil
}

// WaitForDelete waits until hook objects are gone.
func (c *kubeClient) WaitForDelete(objects kube.ResourceList, timeout time.Duration) error {
	return c.run.await(objects, "the deletion of hook", timeout, func(live *unstructured.Unstructured) (bool, error) { return live == nil, nil })
}

// WatchUntilReady waits for the Jobs and Pods of a hook to finish.
func (c *kubeClient) WatchUntilReady(objects kube.ResourceList, timeout time.Duration) error {
	return c.run.await(objects.Filter(runsToCompletion), "hook", timeout, hookFinished)
}

func runsToCompletion(object *resource.Info) bool {
	kind := identify(object).kind
	return kind == jobKind || kind == podKind
}

// hookFinished takes a hook that is gone as finished, as Helm does: a Job may delete itself when done.
func hookFinished(live *unstructured.Unstructured) (bool, error) {
	if live == nil {
		return true, nil
	}
	failed := func(why string) error {
		return fmt.Errorf("hook %s %s/%s failed: %s", live.GetKind(), live.GetNamespace(), live.GetName(), why)
	}
	if live.GetKind() == podKind.Kind {
		phase, _, _ := unstructured.NestedString(live.Object, "status", "phase")
		if corev1.PodPhase(phase) == corev1.PodFailed {
			return false, failed("see its log")
		}
		return corev1.PodPhase(phase) == corev1.PodSucceeded, nil
	}
	var job batchv1.Job
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &job); err != nil {
		return false, err
	}
	for _, c := range job.Status.Conditions {
		if c.Status == corev1.ConditionTrue && c.Type == batchv1.JobFailed {
			return false, failed(c.Reason + ": " + c.Message)
		}
		if c.Status == corev1.ConditionTrue && c.Type == batchv1.JobComplete {
			return true, nil
		}
	}
	return false, nil
}
