package trigger

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"flotilla.dev/shared/text"
)

// namesInEvent keeps a message within an event's limit of 1 KiB.
const namesInEvent = 3

var rollouts = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "flotilla_triggered_rollouts_total", Help: "Rollouts that a change to a Secret or ConfigMap caused.",
}, []string{"namespace", "kind"})

// Reconcile stamps a workload once its configs have changed and then stayed quiet.
func (c *Controller) Reconcile(ctx context.Context, key workloadKey) (ctrl.Result, error) {
	c.mu.Lock()
	s := c.states[key]
	c.mu.Unlock()
	wait, err := c.advance(ctx, key, &s)
	if apierrors.IsNotFound(err) {
		s, err = state{}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.states[key] = s; s == (state{}) {
		delete(c.states, key)
	}
	return ctrl.Result{RequeueAfter: wait}, err
}

func (c *Controller) advance(ctx context.Context, key workloadKey, s *state) (time.Duration, error) {
	w, err := getWorkload(ctx, c.cached, key)
	if err != nil || w.GetDeletionTimestamp() != nil || c.waitsForHelm(key, w) {
		return 0, err
	}
	p, err := c.configs.planFor(ctx, key.Namespace, w.tracked(), w.template.Annotations, time.Time{})
	if err != nil {
		return 0, err
	}
	c.warnOfMissing(w, p, s)
	if len(p.stamps) == 0 || p.blocked {
		s.burst = burst{}
		return 0, nil
	}
	now := time.Now()
	s.burst = s.see(fmt.Sprint(p.stamps), now)
	// A rollout that waits for a resume must have every change in it by then, and more cost nothing.
	if wait := c.debounce.remaining(s.burst, now); wait > 0 && !w.rolloutWaits {
		return wait, nil
	}

	// Both caches may lag. So the configs are read again, and the first try holds only if the workload is as cached.
	err = c.roll(ctx, key, w, s.last, w.GetResourceVersion())
	if apierrors.IsConflict(err) {
		// The second has no such condition, so a busy writer cannot starve it.
		if w, err = getWorkload(ctx, c.live, key); err == nil {
			err = c.roll(ctx, key, w, time.Now(), "")
		}
	}
	if err == nil {
		s.burst = burst{}
	}
	return 0, err
}

// roll patches the stamps and nothing else, so it undoes no other writer's change.
func (c *Controller) roll(ctx context.Context, key workloadKey, w workload, after time.Time, resourceVersion string) error {
	p, err := c.configs.planFor(ctx, key.Namespace, w.tracked(), w.template.Annotations, after)
	if err != nil || len(p.stamps) == 0 || p.blocked || c.waitsForHelm(key, w) {
		return err
	}
	type metadata struct {
		ResourceVersion string            `json:"resourceVersion,omitempty"`
		Annotations     map[string]string `json:"annotations,omitempty"`
	}
	var patch struct {
		Metadata metadata `json:"metadata"`
		Spec     struct {
			Template struct {
				Metadata metadata `json:"metadata"`
			} `json:"template"`
		} `json:"spec"`
	}
	patch.Metadata.ResourceVersion, patch.Spec.Template.Metadata.Annotations = resourceVersion, p.stamps
	encoded, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	cause := text.List(p.changed, namesInEvent)
	if err := c.live.Patch(ctx, w.Object, client.RawPatch(types.MergePatchType, encoded), fieldOwner); err != nil {
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			c.events.Eventf(w.Object, nil, corev1.EventTypeWarning, "RolloutFailed", "Trigger", "Cannot roll out %s, and will try again: %s", cause, text.Clip(err.Error(), 200))
		}
		return err
	}
	c.announce(key, w, cause)
	return nil
}

func (c *Controller) announce(key workloadKey, w workload, cause string) {
	if w.onDelete {
		c.events.Eventf(w.Object, nil, corev1.EventTypeWarning, "RestartRequired", "Trigger", "%s changed, and the update strategy is OnDelete: delete the pods to restart them", cause)
		return
	}
	when := "now"
	if w.paused {
		when = "on resume"
	}
	c.events.Eventf(w.Object, nil, corev1.EventTypeNormal, "RolloutTriggered", "Trigger", "%s changed: rolling out %s", cause, when)
	if !w.rolloutWaits {
		rollouts.WithLabelValues(key.Namespace, key.Kind).Inc()
	}
}

func (c *Controller) warnOfMissing(w workload, p plan, s *state) {
	missing := strings.Join(p.missing, ", ")
	if missing != "" && missing != s.warnedOf {
		consequence := "create it, or take it out of the annotation"
		if p.blocked {
			consequence = "new pods could not start, so nothing is rolled out until it does"
		}
		c.events.Eventf(w.Object, nil, corev1.EventTypeWarning, "TriggerMissing", "Trigger", "%s does not exist: %s", text.Clip(text.List(p.missing, namesInEvent), 900), consequence)
	}
	s.warnedOf = missing
}
