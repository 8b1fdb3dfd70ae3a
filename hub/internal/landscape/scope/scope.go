// Package scope stores the DataObjects and Targets through which installations pass data, and keeps
// guarded content in Secrets.
package scope

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"flotilla.dev/hub/internal/landscape/job"
	ls "flotilla.dev/shared/api/landscaper/v1alpha1"
	"flotilla.dev/shared/names"
)

// annotationKey holds an object's key, which its label may have had to shorten.
const annotationKey = "flotilla.dev/key"

var plainKey = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)

// Scope is a name space for keys. Roots share the one with the empty name.
type Scope struct{ Namespace, Name string }

// Of returns the scope that an Installation's children share, or that holds an Execution's exports.
func Of(o job.Object) Scope {
	if _, isExecution := o.(*ls.Execution); isExecution {
		return Scope{o.GetNamespace(), "Exec." + o.GetName()}
	}
	return Scope{o.GetNamespace(), "Inst." + o.GetName()}
}

// HashedName is how Landscaper makes a name of any text.
func HashedName(text string) string {
	sum := sha1.Sum([]byte(text))
	return strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:]))
}

// Key returns the name of the object for a key.
func (s Scope) Key(key string) client.ObjectKey {
	name, literal := strings.CutPrefix(key, "#")
	if !literal && (s.Name != "" || !plainKey.MatchString(key)) {
		name = HashedName(s.Name + "/" + key)
	}
	return client.ObjectKey{Namespace: s.Namespace, Name: name}
}

// Entry says where a value goes, and who wrote it.
type Entry struct {
	Scope Scope
	Key   string
	// Index or MapKey is set for one element of a list or map of Targets.
	Index, MapKey string
	Writer        job.Object
	IsExport      bool
}

func (e Entry) objectMeta() metav1.ObjectMeta {
	key := e.Key
	if element := e.Index + e.MapKey; element != "" {
		key += "[" + element + "]"
	}
	return metav1.ObjectMeta{Namespace: e.Scope.Namespace, Name: e.Scope.Key(key).Name}
}

// claim marks an object as the writer's, unless another installation exports to it.
func (e Entry) claim(object client.Object, hash string) error {
	source := Of(e.Writer).Name
	if other := object.GetLabels()[ls.LabelSource]; e.IsExport && other != "" && other != source && e.Scope.Name == "" {
		return job.Fail("ExportConflict", "%s cannot export %s, which %s has exported: delete %s if that no longer does", source, e.Key, other, object.GetName())
	}
	marks := labels.Set{ls.LabelSource: source, ls.LabelSourceType: "import", ls.LabelJobID: e.Writer.Job().JobID}
	if e.IsExport {
		marks[ls.LabelSourceType] = "export"
	}
	for label, value := range map[string]string{ls.LabelContext: e.Scope.Name, ls.LabelKey: e.Key, ls.LabelIndex: e.Index, ls.LabelTargetMapKey: e.MapKey} {
		if value != "" {
			marks[label] = names.LabelValue(value)
		}
	}
	job.Own(e.Writer, object)
	object.SetLabels(labels.Merge(object.GetLabels(), marks))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{annotationKey: e.Key, ls.AnnotationHash: hash}))
	return nil
}

func hashOf(value Value, ref *ls.GuardedRef) string {
	if ref != nil {
		return ref.Revision
	}
	return fmt.Sprintf("%x", sha1.Sum(value.JSON))
}

// WriteData stores a value as a DataObject, and returns its name.
func (s Store) WriteData(ctx context.Context, entry Entry, value Value) (string, error) {
	object := &ls.DataObject{ObjectMeta: entry.objectMeta()}
	ref, err := s.RefFor("DataObject", object.Name, value)
	if err != nil {
		return "", err
	}
	_, err = controllerutil.CreateOrUpdate(ctx, s.Client, object, func() error {
		object.Data, object.SecretRef = value.Inline(), ref
		return entry.claim(object, hashOf(value, ref))
	})
	if err != nil {
		return "", job.Refused(err)
	}
	return object.Name, s.Keep(ctx, object, ref, value)
}

// ReadData returns the value of a key.
func (s Store) ReadData(ctx context.Context, from Scope, key string) (Value, error) {
	var object ls.DataObject
	if err := s.Client.Get(ctx, from.Key(key), &object); err != nil {
		return Value{}, job.Missing(err, "MissingImport", "there is no DataObject for %q: create it, or have a sibling export it", key)
	}
	return s.Open(ctx, from.Namespace, object.Data, object.SecretRef)
}

// Contents is what the current job has put into a scope, by key.
type Contents struct {
	Data    map[string]json.RawMessage
	Targets map[string]*ls.Target
	Guard   Guard
}

func (s Scope) selector() []client.ListOption {
	return []client.ListOption{client.InNamespace(s.Namespace), client.MatchingLabels{ls.LabelContext: s.Name}}
}

// Contents reads a scope.
func (s Store) Contents(ctx context.Context, of Scope) (Contents, error) {
	var (
		data    ls.DataObjectList
		targets ls.TargetList
	)
	contents := Contents{Data: map[string]json.RawMessage{}, Targets: map[string]*ls.Target{}}
	if err := cmp.Or(s.Client.List(ctx, &data, of.selector()...), s.Client.List(ctx, &targets, of.selector()...)); err != nil {
		return Contents{}, err
	}
	for _, object := range data.Items {
		value, err := s.Open(ctx, of.Namespace, object.Data, object.SecretRef)
		if err != nil {
			return Contents{}, err
		}
		contents.Data[object.Annotations[annotationKey]] = value.JSON
		contents.Guard.Add(value.Guard)
	}
	for _, object := range targets.Items {
		target, err := s.openTarget(ctx, &object)
		if err != nil {
			return Contents{}, err
		}
		contents.Targets[object.Annotations[annotationKey]] = target.Target
		contents.Guard.Add(target.Guard)
	}
	return contents, nil
}

// Sweep deletes the objects with a label that an earlier job wrote, and the writer's current one has not.
func (s Store) Sweep(ctx context.Context, writer job.Object, label string) error {
	stale, err := labels.Parse(fmt.Sprintf("%s=%s,%s,%[3]s!=%s", label, Of(writer).Name, ls.LabelJobID, writer.Job().JobID))
	if err != nil {
		return err
	}
	var (
		data    ls.DataObjectList
		targets ls.TargetList
	)
	in, selector := client.InNamespace(writer.GetNamespace()), client.MatchingLabelsSelector{Selector: stale}
	// The lists come from the cache, and are mostly empty.
	if err := cmp.Or(s.Client.List(ctx, &data, in, selector), s.Client.List(ctx, &targets, in, selector)); err != nil || len(data.Items)+len(targets.Items) == 0 {
		return err
	}
	return cmp.Or(s.Client.DeleteAllOf(ctx, &ls.DataObject{}, in, selector), s.Client.DeleteAllOf(ctx, &ls.Target{}, in, selector))
}

var hashedName = regexp.MustCompile(`^[a-z2-7]{32}$`)

// IsHashedName reports whether a name has the form that HashedName gives.
func IsHashedName(name string) bool { return hashedName.MatchString(name) }
