package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Blob is an immutable chunk of a chart archive, named sha256-<digest of the archive>-<index>.
// The hub deletes an archive that nothing has referred to for an hour.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name=Chunks,type=integer,JSONPath=.spec.chunks
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type Blob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec holds the bytes.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a Blob is immutable"
	Spec BlobSpec `json:"spec"`
}

// BlobSpec holds one chunk.
type BlobSpec struct {
	// Chunks is how many Blobs make up the archive.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	Chunks int32 `json:"chunks"`
	// Data is this chunk's bytes, in base64.
	// ---
	// Not of format byte: CEL decodes that with the URL alphabet, and would refuse every update.
	// +kubebuilder:validation:MaxLength=1400000
	Data string `json:"data"`
}

// BlobList is a list of Blobs.
//
// +kubebuilder:object:root=true
type BlobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Blob `json:"items"`
}
