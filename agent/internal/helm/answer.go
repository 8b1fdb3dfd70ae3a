package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pmezard/go-difflib/difflib"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"flotilla.dev/agent/internal/releasestore"
	"flotilla.dev/shared/answer"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
	"flotilla.dev/shared/chartfs"
	"flotilla.dev/shared/payload"
	"flotilla.dev/shared/redact"
)

// Answer replies to a Query. It changes nothing.
func (e *Engine) Answer(ctx context.Context, request Request) (reply answer.Reply) {
	request.Owner = request.Payload.Question.Request
	_, err := e.do(ctx, request, func(r *run) (_ Result, err error) {
		reply, err = r.answer()
		return Result{}, err
	})
	if err != nil {
		return answer.Reply{Error: err.Error()}
	}
	return reply
}

func (r *run) answer() (reply answer.Reply, err error) {
	history := r.history.Revisions()
	if err := r.checkAccount(); err != nil {
		return reply, err
	}
	if marked := history.Marked(); marked != nil && !strings.Contains(marked.Owner, " "+r.Owner.Namespace+"/") {
		return reply, fmt.Errorf("release %s/%s belongs to another namespace of the hub", r.Namespace, r.ReleaseName)
	}
	running, stored, action := &releasestore.Content{}, &chart.Chart{}, r.Payload.Question.Action
	if deployed := history.Deployed(); deployed != nil {
		if running, stored, err = r.storedChart(deployed); err == nil {
			err = r.maskStoredValues(releasestore.Revisions{deployed})
		}
	} else if action != fleet.QueryDiff {
		err = fmt.Errorf("there is no deployed release %s in namespace %s", r.ReleaseName, r.Namespace)
	}
	switch {
	case err != nil:
	case action == fleet.QueryImport:
		reply.Chart, reply.Version, reply.Values = stored.Name(), stored.Metadata.Version, running.Config
	case action == fleet.QueryManifest:
		reply.Text, err = r.maskedManifest(running.Manifest)
	case action == fleet.QueryDiff:
		reply.Text, err = r.diff(running)
	default:
		err = payload.TooNew("unknown action " + string(action))
	}
	return reply, err
}

// maskData hides the data of two versions of a Secret, either of which may be nil, and still shows what differs.
func maskData(before, after *unstructured.Unstructured) {
	fields := func(object *unstructured.Unstructured, name string) (found map[string]any) {
		if object != nil && object.GetKind() == "Secret" {
			found, _ = object.Object[name].(map[string]any)
		}
		return found
	}
	for _, name := range []string{"data", "stringData"} {
		was, is := fields(before, name), fields(after, name)
		for key := range was {
			if now, stays := is[key]; stays && !reflect.DeepEqual(now, was[key]) {
				was[key], is[key] = redact.Mask+" (before)", changedMask
			} else {
				was[key] = redact.Mask
			}
		}
		for key := range is {
			if is[key] != changedMask {
				is[key] = redact.Mask
			}
		}
	}
}

const changedMask = redact.Mask + " (after)"

// maskedYAML masks each string before it is written, since YAML folds long ones.
func (r *run) maskedYAML(object *unstructured.Unstructured) string {
	if object == nil {
		return ""
	}
	var mask func(any) any
	mask = func(value any) any {
		switch value := value.(type) {
		case string:
			return r.secrets.Text(value)
		case []any:
			for i := range value {
				value[i] = mask(value[i])
			}
		case map[string]any:
			for key := range value {
				value[key] = mask(value[key])
			}
		}
		return value
	}
	encoded, _ := yaml.Marshal(mask(object.Object)) // it was decoded from YAML
	return r.secrets.Text(string(encoded))
}

// objectsToShow takes lists apart. It also masks what the manifest's Secrets hold wherever else that appears,
// since a chart may have made it up or looked it up.
func (r *run) objectsToShow(manifest string) (objects []*unstructured.Unstructured, err error) {
	documents, err := chartfs.Objects(manifest)
	var add func(runtime.Object) error
	add = func(document runtime.Object) error {
		object := document.(*unstructured.Unstructured)
		if object.IsList() {
			return object.EachListItem(add)
		}
		if objects = append(objects, object); object.GetKind() == "Secret" {
			r.maskSecret(object)
			r.secrets.Add(redact.Leaves(object.Object["stringData"])...)
		}
		return nil
	}
	for _, document := range documents {
		err = errors.Join(err, add(document))
	}
	return objects, err
}

func (r *run) maskedManifest(manifest string) (string, error) {
	objects, err := r.objectsToShow(manifest)
	var masked strings.Builder
	for _, object := range objects {
		maskData(object, nil)
		masked.WriteString("---\n" + r.maskedYAML(object))
	}
	return masked.String(), err
}

func (r *run) byName(manifest string, hooks []*release.Hook) (map[string]*unstructured.Unstructured, error) {
	for _, hook := range hooks {
		if !slices.Contains(hook.Events, release.HookTest) {
			manifest += "\n---\n" + hook.Manifest
		}
	}
	objects, err := r.objectsToShow(manifest)
	named := map[string]*unstructured.Unstructured{}
	for _, object := range objects {
		named[path.Join(object.GroupVersionKind().GroupKind().String(), object.GetNamespace(), object.GetName())] = object
	}
	return named, err
}

// diff compares the deployed revision with a rendering for this cluster.
func (r *run) diff(running *releasestore.Content) (string, error) {
	marks, err := r.marks()
	next := decide(r.history.Revisions(), marks.Fingerprint, time.Now(), 0)
	if err != nil || next == stepNone {
		return "", err
	}
	if found, err := r.versionToKeep(); found != "" || err != nil {
		return "", cmp.Or(err, fmt.Errorf("the release would stay at version %s, since the request names none: set that version to see its diff", found))
	}
	archive, err := r.Archive(r.ctx)
	if err != nil {
		return "", err
	}
	rendered, err := r.render(archive, next)
	if err != nil {
		return "", err
	} else if rendered.Failure != "" {
		return "", errors.New(rendered.Failure)
	}
	if same, err := r.alreadyRuns(rendered); same || err != nil {
		return "", err
	}
	before, beforeErr := r.byName(running.Manifest, running.Hooks)
	after, afterErr := r.byName(rendered.Manifest, rendered.Hooks)
	all := maps.Clone(before)
	maps.Copy(all, after)
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if reflect.DeepEqual(before[name], after[name]) {
			continue
		}
		maskData(before[name], after[name])
		lines := func(object *unstructured.Unstructured) []string {
			return slices.Collect(strings.Lines(r.maskedYAML(object)))
		}
		changes, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(before[name]), B: lines(after[name]), Context: 3}) // it writes to memory
		fmt.Fprintf(&out, "--- running/%s\n+++ proposed/%[1]s\n%s", r.secrets.Text(name), cmp.Or(changes, "@@ only masked values differ @@\n"))
	}
	return out.String(), errors.Join(beforeErr, afterErr)
}
