package helm

import (
	"context"
	"errors"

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
		err = errors.Join(err, e.closePending(ctx, request, func(owner string) bool { return owner != "" }))
	}
	return err
}

// Settle is Recover for one owner's work that has been called off.
func (e *Engine) Settle(ctx context.Context, request Request) error {
	return e.closePending(ctx, request, func(owner string) bool { return owner == request.Owner.String() })
}

func (e *Engine) closePending(ctx context.Context, request Request, of func(owner string) bool) error {
	_, err := e.do(ctx, request, func(r *run) (Result, error) {
		return Result{}, r.close(func(revision *releasestore.Revision) bool {
			return of(revision.Owner) && revision.Info.Status.IsPending()
		})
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
