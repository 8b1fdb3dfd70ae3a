package manifest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/shared/deployer"
	"flotilla.dev/shared/names"
)

const (
	inventoryKey = "inventory.json"
	itemKey      = "item"
)

// The inventory lists the objects that an owner may have made. It is kept on their cluster, where it
// outlasts the hub's objects, and is written before they are, so that a failed apply forgets none.

func (s *Set) inventorySecret() *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: names.Derive("inventory-"+s.Owner.Name, s.Owner.String())},
		Type:       "flotilla.dev/inventory",
	}
}

func (s *Set) readInventory(ctx context.Context) (inventory []deployer.Managed, err error) {
	secret := s.inventorySecret()
	if err = s.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret); err == nil && string(secret.Data[itemKey]) == string(s.Work.ItemUID) {
		err = json.Unmarshal(secret.Data[inventoryKey], &inventory)
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the inventory in Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	return inventory, nil
}

func (s *Set) writeInventory(ctx context.Context, inventory []deployer.Managed) error {
	secret := s.inventorySecret()
	if len(inventory) == 0 {
		return client.IgnoreNotFound(s.Client.Delete(ctx, secret))
	}
	encoded, err := json.Marshal(inventory)
	if err != nil {
		return err
	}
	secret.Data = map[string][]byte{inventoryKey: encoded, itemKey: []byte(s.Work.ItemUID)}
	if err = s.Client.Update(ctx, secret); apierrors.IsNotFound(err) {
		err = s.Client.Create(ctx, secret)
	}
	return err
}

// dropped returns the entries of the inventory that are not among the wanted, in any version of their API.
func (s *Set) dropped(inventory, wanted []deployer.Managed) []deployer.Managed {
	return slices.DeleteFunc(slices.Clone(inventory), func(old deployer.Managed) bool {
		return slices.ContainsFunc(wanted, func(kept deployer.Managed) bool {
			a, b := old.Resource, kept.Resource
			return a.Name == b.Name && a.GroupVersionKind().GroupKind() == b.GroupVersionKind().GroupKind() &&
				(a.Namespace == b.Namespace || s.scopeOf(b) != deployer.GroupNamespaced)
		})
	})
}
