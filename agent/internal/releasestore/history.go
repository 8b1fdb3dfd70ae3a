// Package releasestore keeps Helm's revisions as Release objects, and mirrors them as Helm's own Secrets.
package releasestore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appv1alpha1 "flotilla.dev/shared/api/app/v1alpha1"
	"flotilla.dev/shared/helmsecret"
	"flotilla.dev/shared/text"
)

// History is all revisions of one release, read once for one action. It is not safe for concurrent use.
type History struct {
	client    client.Client
	namespace string
	name      string
	revisions []*Revision
	// secrets holds the Helm Secrets by revision, and chunks the overflow Secrets known to exist.
	secrets map[int]*corev1.Secret
	chunks  map[string]bool
}

// Open reads a release's history, with any revisions that only Helm's Secrets hold. It writes nothing.
func Open(ctx context.Context, c client.Client, namespace, name string) (*History, error) {
	h := &History{client: c, namespace: namespace, name: name, secrets: map[int]*corev1.Secret{}, chunks: map[string]bool{}}
	var (
		releases appv1alpha1.ReleaseList
		secrets  corev1.SecretList
	)
	for _, list := range []client.ObjectList{&releases, &secrets} {
		if err := c.List(ctx, list, client.InNamespace(namespace), client.MatchingLabels(helmsecret.Selector(name))); err != nil {
			return nil, fmt.Errorf("reading the history of release %s/%s: %w", namespace, name, err)
		}
	}
	for i := range releases.Items {
		h.insert(revisionOf(&releases.Items[i]))
	}
	if len(secrets.Items) == 0 {
		return h, h.noteUninstallByHand(ctx)
	}
	return h, h.absorb(ctx, secrets.Items)
}

func (h *History) insert(r *Revision) {
	h.revisions = append(h.revisions, r)
	slices.SortStableFunc(h.revisions, func(a, b *Revision) int { return a.Version - b.Version })
}

func (h *History) find(version int) *Revision {
	return h.Revisions().Newest(func(r *Revision) bool { return r.Version == version })
}

// Revisions is a list of revisions, oldest first.
type Revisions []*Revision

// Newest returns the newest revision that matches, or nil.
func (rs Revisions) Newest(matches func(*Revision) bool) *Revision {
	for _, r := range slices.Backward(rs) {
		if matches(r) {
			return r
		}
	}
	return nil
}

// Last returns the newest revision, or nil.
func (rs Revisions) Last() *Revision { return rs.Newest(func(*Revision) bool { return true }) }

// Deployed returns the newest deployed revision, or nil.
func (rs Revisions) Deployed() *Revision {
	return rs.Newest(func(r *Revision) bool { return r.Info.Status == release.StatusDeployed })
}

// Marked returns the newest revision that Flotilla made or took over, or nil.
func (rs Revisions) Marked() *Revision {
	return rs.Newest(func(r *Revision) bool { return r.Owner != "" })
}

// Revisions returns the history as it stands.
func (h *History) Revisions() Revisions { return slices.Clone(h.revisions) }

// Last returns the newest revision, or nil.
func (h *History) Last() *Revision { return Revisions(h.revisions).Last() }

// Save stores a revision's Info and Marks. The Helm Secret goes first, and wins after a crash between the two.
func (h *History) Save(ctx context.Context, r *Revision) error {
	if _, err := h.Content(ctx, r); err != nil {
		return err
	}
	r.Info.Description = text.Clip(r.Info.Description, maxDescription)
	if h.Mirrored() {
		err := h.writeMirror(ctx, r)
		if r.unmirrored = errors.Is(err, errTooLarge); err != nil && !r.unmirrored {
			return err
		}
	}
	if err := h.writeRelease(ctx, r); err != nil {
		return err
	}
	return h.dropStrayMirrors(ctx)
}

// Flush stores what only Helm's Secrets held, and brings those in line with the history.
func (h *History) Flush(ctx context.Context) error {
	// A Secret may be overwritten only once what it held is safe in a Release.
	for _, r := range h.revisions {
		if r.unsaved {
			if err := h.writeRelease(ctx, r); err != nil {
				return err
			}
		}
	}
	// Newest first, so that the Helm CLI never takes an old revision for the last.
	for _, r := range slices.Backward(h.revisions) {
		if h.Mirrored() && !h.mirrors(r) {
			if err := h.Save(ctx, r); err != nil {
				return err
			}
		}
	}
	return h.dropStrayMirrors(ctx)
}

// Unsaved reports whether Helm's Secrets hold something that the Releases lack.
func (h *History) Unsaved() bool {
	return slices.ContainsFunc(h.revisions, func(r *Revision) bool { return r.unsaved })
}

func (h *History) dropStrayMirrors(ctx context.Context) error {
	if h.Unsaved() {
		return nil
	}
	for version := range h.secrets {
		if !h.Mirrored() || h.find(version) == nil {
			if err := h.deleteMirror(ctx, version); err != nil {
				return err
			}
		}
	}
	return nil
}

// Delete removes revisions for good, in the order given.
func (h *History) Delete(ctx context.Context, revisions ...*Revision) error {
	if err := h.mirrorSurvivors(ctx, revisions); err != nil {
		return err
	}
	sweep := len(h.chunks) > 0 || len(revisions) == len(h.revisions)
	for _, r := range revisions {
		if err := h.deleteMirror(ctx, r.Version); err != nil {
			return err
		}
		if r.object != nil {
			sweep = sweep || r.object.Annotations[annotationOverflow] != ""
			if err := h.client.Delete(ctx, r.object); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		h.revisions = slices.DeleteFunc(h.revisions, func(other *Revision) bool { return other == r })
	}
	if !sweep {
		return nil
	}
	return h.sweepChunks(ctx)
}

// Abandon deletes the Releases and leaves Helm's Secrets, so that the Helm CLI can carry on.
func (h *History) Abandon(ctx context.Context) error {
	if err := h.Flush(ctx); err != nil {
		return err
	}
	for version, secret := range h.secrets {
		secret.Annotations = nil
		if err := h.client.Update(ctx, secret); err != nil {
			return err
		}
		delete(h.secrets, version)
	}
	return h.Delete(ctx, h.Revisions()...)
}
