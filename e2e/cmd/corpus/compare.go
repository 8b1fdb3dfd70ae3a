package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/e2e/sandbox"
	"flotilla.dev/shared/chartfs"
)

// assignedByCluster matches the fields that each cluster fills in for itself.
var assignedByCluster = regexp.MustCompile(`^\.status\b` +
	`|^\.metadata\.(uid|resourceVersion|creationTimestamp|generation|managedFields|annotations\.deployment\.kubernetes\.io/revision)` +
	`|^\.spec\.(clusterIP|healthCheckNodePort|ports\[\d+\]\.nodePort)` +
	`|controller-uid$`)

type objectID struct {
	kind schema.GroupVersionKind
	client.ObjectKey
}

// comparison knows every object that the chart has made on either cluster.
type comparison struct {
	trial
	// known maps each object to its fields that come out differently each time the chart is rendered.
	known map[objectID]map[string]bool
}

func newComparison(t trial) *comparison { return &comparison{t, map[objectID]map[string]bool{}} }

func (c *comparison) objectsOf(ctx context.Context, cluster *sandbox.Cluster, args ...string) (map[objectID]map[string]any, error) {
	out, err := c.fleet.Helm(ctx, cluster, append(args, "--namespace", c.namespace)...)
	if err != nil {
		return nil, err
	}
	objects, err := chartfs.Objects(out)
	found := map[objectID]map[string]any{}
	for _, object := range objects {
		if object.IsList() {
			list, _ := object.ToList() // IsList has checked it
			for _, item := range list.Items {
				found[c.identify(&item)] = flatten(item.Object)
			}
		} else {
			found[c.identify(object)] = flatten(object.Object)
		}
	}
	return found, err
}

func (c *comparison) identify(object *unstructured.Unstructured) objectID {
	return objectID{object.GroupVersionKind(), client.ObjectKey{Namespace: cmp.Or(object.GetNamespace(), c.namespace), Name: object.GetName()}}
}

// learn adds the objects of both releases, hooks and CRDs included, and finds their random fields.
func (c *comparison) learn(ctx context.Context, archive string) error {
	template := []string{"template", releaseName, archive, "--include-crds", "--skip-tests", "--kube-version", "1.34.0"}
	first, firstErr := c.objectsOf(ctx, c.twin, template...)
	second, secondErr := c.objectsOf(ctx, c.twin, template...)
	theirs, theirErr := c.objectsOf(ctx, c.twin, "get", "manifest", releaseName)
	ours, ourErr := c.objectsOf(ctx, c.ours, "get", "manifest", releaseName)
	for _, objects := range []map[objectID]map[string]any{first, theirs, ours} {
		for id := range objects {
			if c.known[id] == nil {
				c.known[id] = map[string]bool{}
			}
			for _, path := range differences(first[id], second[id]) {
				c.known[id][strings.Replace(path, ".stringData.", ".data.", 1)] = true
			}
		}
	}
	return errors.Join(firstErr, secondErr, theirErr, ourErr)
}

func (c *comparison) compare(ctx context.Context) (err error) {
	for id, random := range c.known {
		ours, ourErr := live(ctx, c.ours, id)
		theirs, theirErr := live(ctx, c.twin, id)
		paths := slices.DeleteFunc(differences(ours, theirs), func(path string) bool { return random[path] || assignedByCluster.MatchString(path) })
		switch {
		case ourErr != nil || theirErr != nil:
			err = errors.Join(err, ourErr, theirErr)
		case (ours == nil) != (theirs == nil):
			err = errors.Join(err, fmt.Errorf("%s %s exists with Flotilla: %v, with Helm: %v", id.kind.Kind, id.Name, ours != nil, theirs != nil))
		case len(paths) > 0:
			err = errors.Join(err, fmt.Errorf("%s %s has %s = %v, and with Helm %v", id.kind.Kind, id.Name, paths[0], ours[paths[0]], theirs[paths[0]]))
		}
	}
	return err
}

// live returns an object's fields, or nil if it is gone or going.
func live(ctx context.Context, cluster *sandbox.Cluster, id objectID) (map[string]any, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(id.kind)
	err := cluster.Client.Get(ctx, id.ObjectKey, object)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil || object.GetDeletionTimestamp() != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return flatten(object.Object), nil
}

// flatten maps the path of each leaf to its value.
func flatten(object map[string]any) map[string]any {
	leaves := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				walk(path+"."+key, item)
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			leaves[path] = value
		}
	}
	walk("", object)
	return leaves
}

func differences(a, b map[string]any) []string {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return reflect.DeepEqual(a[path], b[path]) })
}
