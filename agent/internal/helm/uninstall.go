package helm

import (
	"context"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	appv1 "flotilla.dev/shared/api/app/v1"
)

// Uninstall removes a release, if this owner installed it or took it over. Any other is left alone.
func (e *Engine) Uninstall(ctx context.Context, request Request) error {
	_, err := e.do(ctx, request, func(r *run) (Result, error) { return Result{}, r.uninstall() })
	return err
}

func (r *run) uninstall() error {
	history := r.history.Revisions()
	if marked := history.Marked(); marked == nil || marked.Owner != r.Owner.String() {
		return nil
	}
	if err := r.history.Flush(r.ctx); err != nil {
		return err
	}
	if last := history.Last(); !r.KeepResources && last.Info.Status != release.StatusUninstalled {
		last.Info.Status, last.Info.Deleted, last.Info.Description = release.StatusUninstalling, helmtime.Now(), "Deletion in progress"
		if err := r.history.Save(r.ctx, last); err != nil {
			return err
		}
	}
	// Helm works on a copy, since it would purge the history even after a failure.
	copied, err := r.history.Memory(r.ctx)
	if err != nil {
		return err
	}
	objects := &uninstallClient{kubeClient: &kubeClient{Client: r.stockClient(), run: r, earlier: inPlay(history)}}
	config, err := r.configuration(objects, copied)
	if err != nil {
		return err
	}
	uninstall := action.NewUninstall(config)
	uninstall.Timeout, uninstall.DisableHooks, uninstall.DeletionPropagation = r.Timeout.Duration, r.SkipDeleteHooks, "background"
	if _, err = uninstall.Run(r.ReleaseName); err == nil {
		// Helm asks for no deletion if the last revision has no objects, but earlier ones may.
		objects.removeAll()
	} else if objects.err == nil {
		err = fmt.Errorf("%w. To uninstall without hooks, annotate the request with %s=true", err, appv1.AnnotationSkipDeleteHooks)
	}
	if err := errors.Join(objects.err, err); err != nil {
		return errors.Join(err, r.maskStoredValues(inPlay(history)))
	}
	if r.KeepResources {
		return r.abandon()
	}
	// The marked revision goes last, so that a crash leaves the rest ours to delete.
	marked := history.Marked()
	for _, revision := range history {
		if revision != marked {
			err = errors.Join(err, r.history.Delete(r.ctx, revision))
		}
	}
	if err != nil {
		return err
	}
	return r.history.Delete(r.ctx, marked)
}

func (r *run) abandon() error {
	if err := r.closeInterrupted(); err != nil {
		return err
	}
	return r.history.Abandon(r.ctx)
}

// uninstallClient removes the objects of all revisions in play when Helm asks to remove those of the last.
type uninstallClient struct {
	*kubeClient
	removed bool
	// err is kept because Helm reports only that a deletion failed.
	err error
}

func (c *uninstallClient) DeleteWithPropagationPolicy(kube.ResourceList, metav1.DeletionPropagation) (*kube.Result, []error) {
	if c.removeAll(); c.err != nil {
		return nil, []error{c.err}
	}
	return &kube.Result{}, nil
}

func (c *uninstallClient) removeAll() {
	if c.removed || c.run.KeepResources {
		return
	}
	c.removed = true
	var objects kube.ResourceList
	if objects, c.err = c.earlierObjects(); c.err != nil {
		return
	}
	others, crds := splitCRDs(without(objects, nil))
	if c.err = c.run.remove(others); c.err != nil {
		return
	}
	// Finalizers get time to run before what this release depends on goes too. One that never
	// does is no reason to keep the release, as with the Helm CLI.
	err := c.run.await(others, "the deletion of", c.run.Timeout.Duration, func(live *unstructured.Unstructured) (bool, error) {
		return live == nil || live.GetDeletionTimestamp() == nil, nil
	})
	if c.err = err; err == nil || errors.Is(err, errTimedOut) {
		c.err = c.run.removeUnusedCRDs(crds)
	}
}
