// Package v1beta1 holds ChartRepo and Chart.
//
// +kubebuilder:object:generate=true
// +groupName=app.alauda.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "app.alauda.io", Version: "v1beta1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ChartRepo{}, &ChartRepoList{}, &Chart{}, &ChartList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
