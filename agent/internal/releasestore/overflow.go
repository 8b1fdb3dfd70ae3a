package releasestore

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appv1alpha1 "flotilla.dev/shared/api/app/v1alpha1"
	"flotilla.dev/shared/blob"
)

// When the fields of a Release exceed maxInline together, each that exceeds spillAbove moves into Secrets.
// Those are named by their content, so revisions share them.
const (
	maxInline  = 768 << 10
	spillAbove = maxInline / 4
	chunkSize  = 900 << 10
	chunkType  = "flotilla.dev/release-chunk"
	chunkKey   = "chunk"
)

// overflow lists the Secrets that hold each field.
type overflow map[string][]string

func overflowOf(object *appv1alpha1.Release) (moved overflow, err error) {
	if object != nil && object.Annotations[annotationOverflow] != "" {
		err = json.Unmarshal([]byte(object.Annotations[annotationOverflow]), &moved)
	}
	return moved, err
}

func (h *History) chunkLabels() client.MatchingLabels {
	return client.MatchingLabels{"owner": "flotilla", "name": h.name}
}

// spill writes what does not fit into Secrets, points the object at them, and returns the rest.
func (h *History) spill(ctx context.Context, object *appv1alpha1.Release, all fields) (fields, error) {
	total := 0
	for _, data := range all {
		total += len(data)
	}
	if total <= maxInline {
		return all, nil
	}
	inline, moved := fields{}, overflow{}
	for field, data := range all {
		if len(data) <= spillAbove {
			inline[field] = data
			continue
		}
		for chunk := range slices.Chunk(data, chunkSize) {
			name := fmt.Sprintf("sh.helm.release.v1.%s.chunk-%.32s", h.name, blob.Digest(chunk))
			moved[field] = append(moved[field], name)
			if h.chunks[name] {
				continue
			}
			err := h.client.Create(ctx, &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace, Name: name, Labels: h.chunkLabels()},
				Type:       chunkType, Immutable: new(true), Data: map[string][]byte{chunkKey: chunk},
			})
			if client.IgnoreAlreadyExists(err) != nil {
				return nil, fmt.Errorf("storing part of Release %s/%s: %w", h.namespace, object.Name, err)
			}
			h.chunks[name] = true
		}
	}
	pointer, err := json.Marshal(moved)
	object.Annotations[annotationOverflow] = string(pointer)
	return inline, err
}

func (h *History) readField(ctx context.Context, object *appv1alpha1.Release, field string) ([]byte, error) {
	moved, err := overflowOf(object)
	if err != nil {
		return nil, err
	}
	if moved[field] == nil {
		return base64.StdEncoding.DecodeString(*specParts(&object.Spec)[field])
	}
	var data []byte
	for _, name := range moved[field] {
		var chunk corev1.Secret
		if err := h.client.Get(ctx, client.ObjectKey{Namespace: h.namespace, Name: name}, &chunk); err != nil {
			return nil, err
		}
		data = append(data, chunk.Data[chunkKey]...)
		h.chunks[name] = true
	}
	return data, nil
}

// sweepChunks deletes the chunks that no revision points at.
func (h *History) sweepChunks(ctx context.Context) error {
	used := map[string]bool{}
	for _, r := range h.revisions {
		moved, err := overflowOf(r.object)
		if err != nil {
			return err
		}
		for _, names := range moved {
			for _, name := range names {
				used[name] = true
			}
		}
	}
	stored := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	if err := h.client.List(ctx, stored, client.InNamespace(h.namespace), h.chunkLabels()); err != nil {
		return err
	}
	for _, chunk := range stored.Items {
		if !used[chunk.Name] {
			if err := h.client.Delete(ctx, &corev1.Secret{ObjectMeta: chunk.ObjectMeta}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	h.chunks = used
	return nil
}
