package assignment

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// ToOwner maps an Assignment or a payload Secret to its owner, if that is of the given kind.
func ToOwner(kind string) handler.MapFunc {
	return func(_ context.Context, object client.Object) []reconcile.Request {
		owner, _ := PayloadOwner(object)
		if a, isAssignment := object.(*fleet.Assignment); isAssignment {
			owner = a.Spec.Owner
		}
		if owner.Kind != kind {
			return nil
		}
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: owner.Namespace, Name: owner.Name}}}
	}
}
