package deployitem

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"flotilla.dev/agent/internal/observe"
	"flotilla.dev/shared/deployer"
	"flotilla.dev/shared/merge"
	"flotilla.dev/shared/redact"
)

func (j *job) export(ctx context.Context, into *deployer.Result) (err error) {
	exports := map[string]any{}
	for _, export := range j.work.Exports.Exports {
		if export.FromResource == nil && j.request.Chart.Digest == "" {
			continue
		}
		value, err := j.valueOf(ctx, export)
		if err != nil {
			return fmt.Errorf("export %s: %w", export.Key, err)
		}
		if export.FromSecret() {
			for _, leaf := range redact.Leaves(value) {
				into.Sensitive = append(into.Sensitive, leaf)
				if decoded, err := base64.StdEncoding.DecodeString(leaf); err == nil {
					into.Sensitive = append(into.Sensitive, string(decoded))
				}
			}
		}
		for _, key := range slices.Backward(strings.Split(export.Key, ".")) {
			value = map[string]any{key: value}
		}
		merge.Over(exports, value.(map[string]any))
	}
	if len(exports) > 0 {
		into.Exports, err = json.Marshal(exports)
	}
	return err
}

func (j *job) valueOf(ctx context.Context, export deployer.Export) (any, error) {
	if export.FromResource == nil {
		_, values, err := j.Engine.Render(ctx, j.request)
		if err != nil {
			return nil, err
		}
		release := map[string]any{"Name": j.request.ReleaseName, "Namespace": j.request.Namespace}
		found, err := deployer.Find(map[string]any{"Values": values, "Release": release}, export.JSONPath)
		if err != nil || len(found) == 0 {
			return nil, fmt.Errorf("the chart has nothing at %s", export.JSONPath)
		}
		return found[0], nil
	}
	value, err := j.awaitValue(ctx, export.Key, *export.FromResource, export.JSONPath)
	if err != nil || export.FromObjectRef == nil {
		return value, err
	}
	reference, _ := value.(map[string]any)
	next := corev1.ObjectReference{APIVersion: export.FromObjectRef.APIVersion, Kind: export.FromObjectRef.Kind}
	next.Name, _ = reference["name"].(string)
	if next.Namespace, _ = reference["namespace"].(string); next.Namespace == "" {
		next.Namespace = export.FromResource.Namespace
	}
	if next.Name == "" {
		return nil, fmt.Errorf("%s is no reference with a name", export.JSONPath)
	}
	return j.awaitValue(ctx, export.Key, next, export.FromObjectRef.JSONPath)
}

// awaitValue waits until an object has a value at a path, since controllers fill in many later.
func (j *job) awaitValue(ctx context.Context, key string, from corev1.ObjectReference, path string) (value any, err error) {
	err = j.set.Await(ctx, observe.Query{ObjectReference: from}, func(objects []unstructured.Unstructured) string {
		if len(objects) == 0 {
			return "export " + key + " needs it, and it does not exist"
		}
		found, _ := deployer.Find(objects[0].Object, path) // the hub has checked the path
		if len(found) == 0 {
			return "export " + key + " finds nothing at " + path
		}
		value = found[0]
		return ""
	})
	return value, err
}
