package releasestore

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appv1alpha1 "flotilla.dev/shared/api/app/v1alpha1"
)

// Pending lists the releases that have a pending revision which Flotilla began.
func Pending(ctx context.Context, c client.Reader) (releases []client.ObjectKey, _ error) {
	pending, _ := labels.Parse("owner=helm,status in (pending-install,pending-upgrade,pending-rollback)") // it is valid
	for _, kind := range []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("SecretList"), appv1alpha1.GroupVersion.WithKind("ReleaseList")} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		if err := c.List(ctx, list, client.MatchingLabelsSelector{Selector: pending}); err != nil {
			return releases, err
		}
		for _, revision := range list.Items {
			if key := (client.ObjectKey{Namespace: revision.Namespace, Name: revision.Labels["name"]}); revision.Annotations[annotationOwner] != "" && !slices.Contains(releases, key) {
				releases = append(releases, key)
			}
		}
	}
	return releases, nil
}
