package v1beta1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Labels and annotations of a Chart.
const (
	// LabelRepo names the ChartRepo that the Chart comes from.
	LabelRepo = "repo"
	// LabelProject is copied from a ChartRepo to its Charts.
	LabelProject = "alauda.io/project"
	// AnnotationOmittedVersions counts the old versions that did not fit into the object. They still install.
	AnnotationOmittedVersions = "flotilla.dev/omitted-versions"
)

// Chart lists the versions of one chart in a ChartRepo. The hub writes it, named <chart>.<repository>.
//
// +kubebuilder:storageversion
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.spec.versions[0].version`
// +kubebuilder:printcolumn:name=AppVersion,type=string,JSONPath=`.spec.versions[0].appVersion`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type Chart struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec lists the versions.
	Spec ChartSpec `json:"spec"`
}

// ChartSpec lists the versions of a chart.
type ChartSpec struct {
	// Versions holds the repository's index entries unchanged, newest first.
	Versions []apiextensionsv1.JSON `json:"versions,omitempty"`
}

// ChartList is a list of Charts.
//
// +kubebuilder:object:root=true
type ChartList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Chart `json:"items"`
}
