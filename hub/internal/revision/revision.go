// Package revision keeps the content of a request's revisions, for clusters that are held on one or go back to one.
package revision

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/hub/internal/values"
	appv1 "flotilla.dev/shared/api/app/v1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
	"flotilla.dev/shared/names"
	"flotilla.dev/shared/payload"
)

const (
	rememberedRevisions = 64
	labelRequest        = "flotilla.dev/request-uid"
)

// Content is a revision but for its chart. It is stored as gzipped JSON, so its field names must stay.
type Content struct {
	values.Inputs
	Patches    []appv1.Patch   `json:"patches,omitempty"`
	CRDs       fleet.CRDPolicy `json:"crds,omitempty"`
	Resync     string          `json:"resync,omitempty"`
	ConfigMaps values.Frozen   `json:"configMaps,omitempty"`
}

// Of returns the content of a request's spec, with no ConfigMap read yet.
func Of(request *appv1.HelmRequest) Content {
	return Content{values.InputsOf(&request.Spec), request.Spec.Patches, request.Spec.CRDs, request.Annotations[appv1.AnnotationResync], values.Frozen{}}
}

// Agrees reports whether two contents differ at most in which ConfigMaps they needed. Clusters that
// come, go or get other labels change that, and must not start a rollout.
func (c Content) Agrees(other Content) bool {
	for id, data := range c.ConfigMaps {
		if theirs, shared := other.ConfigMaps[id]; shared && !reflect.DeepEqual(data, theirs) {
			return false
		}
	}
	c.ConfigMaps, other.ConfigMaps = nil, nil
	mine, _ := json.Marshal(c) // both were decoded from JSON
	theirs, _ := json.Marshal(other)
	return bytes.Equal(mine, theirs)
}

// Store keeps contents in ControllerRevisions, which their request owns.
type Store struct {
	client client.Client
	live   client.Reader
	recent *lru.Cache
}

// NewStore returns a Store. The reader must not be a cache.
func NewStore(c client.Client, live client.Reader) *Store {
	return &Store{c, live, lru.New(rememberedRevisions)}
}

type chunk struct {
	Gzip []byte `json:"gzip"`
}

func object(request *appv1.HelmRequest, hash string, index int) *appsv1.ControllerRevision {
	name := names.Derive(request.Name, string(request.UID), hash, strconv.Itoa(index))
	return &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: name}}
}

// Put stores content under a hash, and returns the number of its chunks.
func (s *Store) Put(ctx context.Context, request *appv1.HelmRequest, hash string, content Content) (int32, error) {
	encoded, err := json.Marshal(content)
	if err != nil {
		return 0, err
	}
	chunks := payload.Chunks(encoded)
	for i, data := range chunks {
		stored := object(request, hash, i)
		stored.OwnerReferences = []metav1.OwnerReference{{APIVersion: appv1.GroupVersion.String(), Kind: "HelmRequest", Name: request.Name, UID: request.UID, Controller: new(true)}}
		stored.Labels = map[string]string{labelRequest: string(request.UID)}
		stored.Data.Raw, _ = json.Marshal(chunk{data}) // bytes always encode
		if err := s.client.Create(ctx, stored); client.IgnoreAlreadyExists(err) != nil {
			return 0, fmt.Errorf("storing the revision: %w", err)
		}
	}
	return int32(len(chunks)), nil
}

// Get returns a kept revision's content. A lost one is a NotFound error.
func (s *Store) Get(ctx context.Context, request *appv1.HelmRequest, kept appv1.Revision) (Content, error) {
	var packed []byte
	id := string(request.UID) + kept.Hash
	if known, found := s.recent.Get(id); found {
		packed = known.([]byte)
	} else {
		for i := range int(kept.Chunks) {
			stored, part := object(request, kept.Hash, i), chunk{}
			if err := s.live.Get(ctx, client.ObjectKeyFromObject(stored), stored); err != nil {
				return Content{}, fmt.Errorf("reading revision %d: %w", kept.Number, err)
			}
			_ = json.Unmarshal(stored.Data.Raw, &part) // gzip finds what is wrong with it
			packed = append(packed, part.Gzip...)
		}
		s.recent.Add(id, packed)
	}
	// A user can replace the object, so its size is bounded.
	const maxContent = 256 << 20
	content := Content{ConfigMaps: values.Frozen{}}
	unzip, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(unzip, maxContent)).Decode(&content)
	}
	if err != nil {
		return Content{}, fmt.Errorf("%w: %w", apierrors.NewNotFound(appsv1.Resource("controllerrevisions"), fmt.Sprint(kept.Number)), err)
	}
	return content, nil
}

// Delete removes a revision's content.
func (s *Store) Delete(ctx context.Context, request *appv1.HelmRequest, dropped appv1.Revision) error {
	for i := range int(dropped.Chunks) {
		if err := s.client.Delete(ctx, object(request, dropped.Hash, i)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// DeleteAll removes all of a request's contents. The garbage collector can miss them when the API server restarts.
func (s *Store) DeleteAll(ctx context.Context, request *appv1.HelmRequest) error {
	return s.client.DeleteAllOf(ctx, &appsv1.ControllerRevision{}, client.InNamespace(request.Namespace), client.MatchingLabels{labelRequest: string(request.UID)})
}
