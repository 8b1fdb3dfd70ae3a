package helm

import (
	"context"
	"errors"
	"slices"

	"helm.sh/helm/v3/pkg/release"

	"flotilla.dev/agent/internal/releasestore"
)

// Recover closes the revisions that an earlier process left pending, whether or not the hub still wants them.
// They would block the Helm CLI. Call it before any other work.
func (e *Engine) Recover(ctx context.Context) error {
	pending, err := releasestore.Pending(ctx, e.client)
	for _, key := range pending {
		var request Request
		request.Namespace, request.ReleaseName = key.Namespace, key.Name
		err = errors.Join(err, e.Settle(ctx, request))
	}
	return err
}

// Settle is Recover for one release, whose work has been called off.
func (e *Engine) Settle(ctx context.Context, request Request) error {
	_, err := e.do(ctx, request, func(r *run) (Result, error) {
		ownPending := func(revision *releasestore.Revision) bool {
			return revision.Owner != "" && revision.Info.Status.IsPending()
		}
		if !slices.ContainsFunc(r.history.Revisions(), ownPending) {
			return Result{}, nil
		}
		return Result{}, r.close(ownPending)
	})
	return err
}

// closeInterrupted marks as failed what a dead process left open, which would block Helm for good.
func (r *run) closeInterrupted() error { return r.close(interrupted) }

func (r *run) close(isOpen func(*releasestore.Revision) bool) error {
	for _, revision := range r.history.Revisions() {
		if !isOpen(revision) {
			continue
		}
		if err := r.history.Flush(r.ctx); err != nil {
			return err
		}
		revision.Info.Description = "Interrupted while " + revision.Info.Status.String()
		revision.Info.Status = release.StatusFailed
		if err := r.history.Save(r.ctx, revision); err != nil {
			return err
		}
	}
	return nil
}
