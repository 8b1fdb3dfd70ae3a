// Package v1 holds HelmRequest, the object that users write to run a chart.
//
// +kubebuilder:object:generate=true
// +groupName=app.alauda.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "app.alauda.io", Version: "v1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &HelmRequest{}, &HelmRequestList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
