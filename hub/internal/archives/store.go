// Package archives keeps chart archives in Blobs, and collects those that nothing uses.
package archives

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/hub/internal/partial"
	"flotilla.dev/shared/blob"
)

const (
	// annotationUnusedSince marks a Blob for collection. Whoever wants it after all removes the mark,
	// which makes the precondition of a deletion that is under way fail.
	annotationUnusedSince = "flotilla.dev/unused-since"
	indexDigest           = "digest"
)

// Store is the hub's view of the Blobs.
type Store struct {
	client client.Client
	live   client.Reader
}

// NewStore returns a Store over a manager's cache.
func NewStore(ctx context.Context, manager ctrl.Manager) (*Store, error) {
	err := manager.GetFieldIndexer().IndexField(ctx, partial.Blob.New(), indexDigest, func(chunk client.Object) []string {
		return []string{blob.DigestOf(chunk.GetName())}
	})
	return &Store{manager.GetClient(), manager.GetAPIReader()}, err
}

// Has reports whether an archive is stored, and keeps it from being collected soon.
func (s *Store) Has(ctx context.Context, digest string) (bool, error) {
	chunks, err := partial.Blob.List(ctx, s.client, client.MatchingFields{indexDigest: digest})
	if err != nil {
		return false, err
	}
	complete := false
	for _, chunk := range chunks {
		var err error
		if chunk.Annotations[annotationUnusedSince] != "" {
			err = s.mark(ctx, &chunk, "null")
		}
		if client.IgnoreNotFound(err) != nil {
			return false, err
		}
		complete = complete || err == nil && chunk.Name == blob.Name(digest, 0)
	}
	if complete {
		return true, nil
	}
	// The cache may not show what was stored a moment ago.
	_, err = partial.Blob.Get(ctx, s.live, "", blob.Name(digest, 0))
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

func (s *Store) mark(ctx context.Context, chunk client.Object, valueJSON string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, annotationUnusedSince, valueJSON)
	return s.client.Patch(ctx, chunk, client.RawPatch(types.MergePatchType, patch))
}

// Put stores an archive and returns its digest.
func (s *Store) Put(ctx context.Context, archive []byte) (string, error) {
	digest := blob.Digest(archive)
	if stored, err := s.Has(ctx, digest); stored || err != nil {
		return digest, err
	}
	return blob.Write(ctx, s.client, archive)
}

// Get returns a stored archive.
func (s *Store) Get(ctx context.Context, digest string) ([]byte, error) {
	return blob.Read(ctx, s.live, digest)
}
