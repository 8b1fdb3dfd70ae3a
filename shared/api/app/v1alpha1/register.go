// Package v1alpha1 holds Release, and the older versions of HelmRequest, ChartRepo and Chart.
//
// +kubebuilder:object:generate=true
// +groupName=app.alauda.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "app.alauda.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Release{}, &ReleaseList{}, &HelmRequest{}, &HelmRequestList{}, &ChartRepo{}, &ChartRepoList{}, &Chart{}, &ChartList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
