package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Release is one revision of a Helm release, stored on the cluster and in the namespace where it runs.
// It holds the release's values, so grant read access to it only together with access to Secrets.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rel
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=.status.status
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type Release struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what was installed.
	Spec ReleaseSpec `json:"spec"`
	// Status is how it went.
	Status ReleaseStatus `json:"status,omitzero,omitempty"`
}

// ReleaseSpec is what was installed. Each data field is JSON, then gzip, then base64.
//
// +structType=atomic
type ReleaseSpec struct {
	// Name is the release's name.
	Name string `json:"name,omitempty"`
	// Version is the revision number.
	Version int `json:"version,omitempty"`
	// ChartData is the chart, without its subcharts.
	ChartData string `json:"chartData,omitempty"`
	// ConfigData is the values that the user gave.
	ConfigData string `json:"configData,omitempty"`
	// HooksData is the list of hooks.
	HooksData string `json:"hooksData,omitempty"`
	// ManifestData is the rendered YAML, as one JSON string.
	ManifestData string `json:"manifestData,omitempty"`
}

// ReleaseStatus is how a revision went. Times are RFC 3339, or empty when unset.
//
// +structType=atomic
type ReleaseStatus struct {
	// FirstDeployed is when the release was first installed.
	// +optional
	// +nullable
	FirstDeployed string `json:"first_deployed"`
	// LastDeployed is when this revision was made.
	// +optional
	// +nullable
	LastDeployed string `json:"last_deployed"`
	// Deleted is when the uninstall began.
	// +optional
	// +nullable
	Deleted string `json:"deleted"`
	// Description is Helm's log line for the revision.
	Description string `json:"Description,omitempty"`
	// Status is Helm's status, such as deployed, superseded or failed.
	Status string `json:"status,omitempty"`
	// Notes is the rendered NOTES.txt.
	Notes string `json:"notes,omitempty"`
}

// ReleaseList is a list of Releases.
//
// +kubebuilder:object:root=true
type ReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Release `json:"items"`
}
