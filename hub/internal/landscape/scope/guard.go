package scope

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"flotilla.dev/hub/internal/landscape/job"
	ls "flotilla.dev/shared/api/landscaper/v1alpha1"
	"flotilla.dev/shared/names"
	"flotilla.dev/shared/redact"
)

// The keys of the Secrets that hold guarded content, exports and state.
const (
	KeyConfig    = "config"
	keySensitive = "sensitive"
	secretType   = "flotilla.dev/landscape"
)

// Guard says whether content must live in Secrets. Secrecy cannot be traced through a template, so all
// that is made from guarded content is guarded.
type Guard struct {
	On bool
	// Sensitive lists the values that are known to be secret, which are masked in errors.
	Sensitive []string
}

// Add extends the guard by another.
func (g *Guard) Add(other Guard) {
	g.On, g.Sensitive = g.On || other.On, slices.Concat(g.Sensitive, other.Sensitive)
	slices.Sort(g.Sensitive)
	g.Sensitive = slices.Compact(g.Sensitive)
}

// GuardFor returns the guard of JSON that is secret in every part.
func GuardFor(content json.RawMessage) Guard {
	var value any
	_ = json.Unmarshal(content, &value) // it was encoded a moment ago
	return Guard{true, redact.Leaves(value)}
}

// Mask hides the secret values in a text.
func (g Guard) Mask(message string) string {
	var secrets redact.Redactor
	secrets.Add(g.Sensitive...)
	return secrets.Text(message)
}

// Value is JSON with its guard.
type Value struct {
	JSON json.RawMessage
	Guard
}

// Store reads and writes the data of landscapes.
type Store struct {
	// Client must not read from a cache.
	Client client.Client
	// Hash is keyed, so that it can stand beside secret content.
	Hash func(...any) (string, error)
}

// RefFor returns the reference under which an object keeps a value, or nil if the value is not guarded.
func (s Store) RefFor(kind, name string, value Value) (*ls.GuardedRef, error) {
	if !value.On {
		return nil, nil
	}
	revision, err := s.Hash(value.JSON)
	return &ls.GuardedRef{Name: names.Derive(name, kind, name), Revision: revision}, err
}

// Keep stores a value under the reference that RefFor gave, if it gave one.
func (s Store) Keep(ctx context.Context, owner client.Object, ref *ls.GuardedRef, value Value) error {
	if ref == nil {
		return nil
	}
	return s.WriteSecret(ctx, owner, ref.Name, value)
}

// WriteSecret stores a value in a Secret that ends with its owner.
func (s Store) WriteSecret(ctx context.Context, owner client.Object, name string, value Value) error {
	kind, err := s.Client.GroupVersionKindFor(owner)
	if err != nil {
		return err
	}
	return s.writeSecret(ctx, owner, name, value, func(secret *corev1.Secret) {
		secret.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, kind)}
	})
}

func (s Store) writeSecret(ctx context.Context, owner client.Object, name string, value Value, tieToOwner func(*corev1.Secret)) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: name}, Type: secretType}
	_, err := controllerutil.CreateOrUpdate(ctx, s.Client, secret, func() (err error) {
		if holder := metav1.GetControllerOf(secret); secret.UID != "" && secret.Type != secretType && (holder == nil || holder.Name != owner.GetName()) {
			return job.Fail("SecretInTheWay", "the Secret %s is needed for %s, and is someone else's: rename one of them", name, owner.GetName())
		}
		tieToOwner(secret)
		secret.Data = map[string][]byte{KeyConfig: value.JSON}
		if value.On {
			secret.Data[keySensitive], err = json.Marshal(value.Sensitive)
		}
		return err
	})
	return job.Refused(err)
}

// ReadSecret returns what WriteSecret stored.
func (s Store) ReadSecret(ctx context.Context, namespace, name string) (Value, error) {
	var secret corev1.Secret
	if err := s.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret); err != nil {
		return Value{}, err
	}
	value := Value{JSON: secret.Data[KeyConfig], Guard: Guard{On: secret.Data[keySensitive] != nil}}
	_ = json.Unmarshal(secret.Data[keySensitive], &value.Sensitive) // a Secret from elsewhere has no such list
	return value, nil
}

// Open returns a value that an object holds itself, or under a reference.
func (s Store) Open(ctx context.Context, namespace string, inline *apiextensionsv1.JSON, ref *ls.GuardedRef) (Value, error) {
	if ref == nil && (inline == nil || inline.Raw == nil) {
		return Value{JSON: json.RawMessage("null")}, nil
	} else if ref == nil {
		return Value{JSON: inline.Raw}, nil
	}
	value, err := s.ReadSecret(ctx, namespace, ref.Name)
	if err == nil && !json.Valid(value.JSON) {
		return Value{}, job.Fail("InvalidSecret", "the key %s of Secret %s holds no JSON", KeyConfig, ref.Name)
	}
	if !value.On {
		value.Guard = GuardFor(value.JSON)
	}
	return value, job.Missing(err, "MissingSecret", "the Secret %s with guarded content is gone: reconcile the installation that made it", ref.Name)
}

// Inline returns what an object holds itself, which is nothing if the value is guarded.
func (v Value) Inline() *apiextensionsv1.JSON {
	if v.On || len(v.JSON) == 0 || string(v.JSON) == "null" {
		return nil
	}
	return &apiextensionsv1.JSON{Raw: v.JSON}
}
