package monitor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"flotilla.dev/agent/internal/drift"
)

var corrections = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
	Name: "flotilla_drift_corrections_total", Help: "Objects, and revisions made by hand, that were put back.",
})

// correct undoes what differs, and returns why some of it stays.
func (w *releaseWatch) correct(ctx context.Context) (notes []string, reinstall bool, err error) {
	// Both are read anew, since the hold or the Helm CLI may have come a moment before the change.
	holds, err := held(ctx, w.Client, w.spec.Helm)
	if err = cmp.Or(err, w.inspect(ctx)); err != nil || w.inventory.Busy {
		return nil, false, err
	}
	try := func(what string, fight *drift.Fight, cure func(context.Context) error) {
		if pause := fight.Pause(time.Now()); pause > 0 {
			w.lookAgainIn(pause)
			notes = append(notes, cmp.Or(fight.Failure, "something else keeps changing "+what+", so corrections are slowed: stop it, or add the field to spec.drift.ignore"))
			return
		}
		err := cure(ctx)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			w.poke()
			return
		}
		fight.Round(time.Now())
		if fight.Failure = ""; err != nil {
			w.lookAgainIn(max(time.Second, fight.Pause(time.Now())))
			fight.Failure = fmt.Sprintf("correcting %s failed: %s", what, err)
			notes = append(notes, fight.Failure)
			return
		}
		corrections.Inc()
		log.FromContext(ctx).Info("Corrected drift", "owner", w.spec.Owner.String())
	}
	switch {
	case holds:
		return []string{describeHold(w.spec.Helm)}, false, nil
	case w.inventory.Lost:
		return nil, true, nil
	case w.inventory.ByHand != "":
		try("the release", &w.restores, func(context.Context) error { return w.Engine.Restore(w.lifetime, w.request) })
		w.historyChanged.Store(true)
		return notes, false, nil
	}
	for _, o := range w.objects {
		if o.cure != nil {
			try(o.String(), &o.fight, o.cure)
			o.stale.Store(true)
		}
	}
	return notes[:min(len(notes), objectsInMessage)], false, nil
}
