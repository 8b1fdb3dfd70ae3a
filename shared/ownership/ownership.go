// Package ownership reads and writes the marks by which Helm knows a release's objects.
package ownership

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

const (
	labelManagedBy      = "app.kubernetes.io/managed-by"
	helm                = "Helm"
	annotationName      = "meta.helm.sh/release-name"
	annotationNamespace = "meta.helm.sh/release-namespace"

	// Selector selects the objects of all releases.
	Selector = labelManagedBy + "=" + helm
)

// Mark makes an object a release's.
func Mark(object metav1.Object, release types.NamespacedName) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{labelManagedBy: helm}))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{annotationName: release.Name, annotationNamespace: release.Namespace}))
}

// ReleaseOf returns the release that an object names. Its name is empty if there is none.
func ReleaseOf(object metav1.Object) types.NamespacedName {
	marks := object.GetAnnotations()
	return types.NamespacedName{Namespace: marks[annotationNamespace], Name: marks[annotationName]}
}

// Labelled reports whether an object has Helm's label, without which Helm does not accept it as a release's.
func Labelled(object metav1.Object) bool { return object.GetLabels()[labelManagedBy] == helm }
