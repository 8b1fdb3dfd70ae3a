// Package values merges a request's values as the Helm CLI merges values files.
package values

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"helm.sh/helm/v3/pkg/strvals"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appv1 "flotilla.dev/shared/api/app/v1"
	"flotilla.dev/shared/merge"
	"flotilla.dev/shared/payload"
	"flotilla.dev/shared/redact"
	"flotilla.dev/shared/yamlsize"
)

const (
	defaultKey = "values.yaml"
	// maxExpanded bounds all the files of one request together, with their aliases expanded.
	maxExpanded = 16 << 20
)

var errAbsent = errors.New("create it, or mark the reference optional")

// Compose returns a request's values: valuesFrom in order, and then values.
func Compose(ctx context.Context, c client.Reader, request *appv1.HelmRequest) (payload.Payload, error) {
	composed := payload.Payload{Values: map[string]any{}, Patches: request.Spec.Patches}
	size := 0
	for _, from := range request.Spec.ValuesFrom {
		kind, ref := Reference(from)
		key := cmp.Or(ref.Key, defaultKey)
		content, err := read(ctx, c, kind, client.ObjectKey{Namespace: request.Namespace, Name: ref.Name}, key)
		if ref.Optional && errors.Is(err, errAbsent) {
			continue
		}
		if size += yamlsize.Expanded(content); size > maxExpanded {
			err = fmt.Errorf("with it, and with aliases expanded, the values pass the limit of %d MiB", maxExpanded>>20)
		}
		if err == nil {
			err = add(&composed, content, from)
		}
		if err != nil {
			return payload.Payload{}, fmt.Errorf("valuesFrom %s %s/%s, key %s: %w", kind, request.Namespace, ref.Name, key, err)
		}
	}
	if inline := request.Spec.Values; inline != nil && len(inline.Raw) > 0 {
		var values map[string]any
		if err := json.Unmarshal(inline.Raw, &values); err != nil {
			return payload.Payload{}, fmt.Errorf("spec.values: %w", err)
		}
		merge.Over(composed.Values, values)
	}
	slices.Sort(composed.Sensitive)
	return composed, nil
}

// Reference returns the kind and the key that an item of valuesFrom refers to.
func Reference(from appv1.ValuesFromSource) (kind string, ref appv1.KeyRef) {
	switch {
	case from.SecretKeyRef != nil:
		return "Secret", *from.SecretKeyRef
	case from.ConfigMapKeyRef != nil:
		return "ConfigMap", *from.ConfigMapKeyRef
	default:
		return "ConfigMap", appv1.KeyRef{}
	}
}

func read(ctx context.Context, c client.Reader, kind string, name client.ObjectKey, key string) (content []byte, err error) {
	var found bool
	if kind == "Secret" {
		var secret corev1.Secret
		err = c.Get(ctx, name, &secret)
		content, found = secret.Data[key]
	} else {
		var configMap corev1.ConfigMap
		err = c.Get(ctx, name, &configMap)
		if content, found = configMap.BinaryData[key]; !found {
			var text string
			text, found = configMap.Data[key]
			content = []byte(text)
		}
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("the %s does not exist: %w", kind, errAbsent)
	case err == nil && !found:
		return nil, fmt.Errorf("the key does not exist: %w", errAbsent)
	}
	return content, err
}

func add(composed *payload.Payload, content []byte, from appv1.ValuesFromSource) error {
	secret := from.SecretKeyRef != nil
	if from.TargetPath != "" {
		if secret {
			composed.Sensitive = append(composed.Sensitive, string(content))
		}
		return setString(composed.Values, from.TargetPath, content)
	}
	values, err := parse(content)
	if err != nil && secret {
		return withoutContent(err)
	} else if err != nil {
		return err
	}
	if secret {
		composed.Sensitive = append(composed.Sensitive, redact.Leaves(values)...)
	}
	merge.Over(composed.Values, values)
	return nil
}

func setString(values map[string]any, path string, content []byte) error {
	if !utf8.Valid(content) {
		return errors.New("targetPath needs text, and this is binary: store it in base64")
	}
	// The parser sees only the path, so no error of it can quote the content.
	err := strvals.ParseIntoFile(path+"=content", values, func([]rune) (any, error) { return string(content), nil })
	if err != nil || strings.Contains(path, "=") {
		return fmt.Errorf("targetPath %q is not a path such as a.b[0].c, or leads through a value that is no map or list", path)
	}
	return nil
}

var errNotAMap = errors.New("line 1: a values file must be a YAML map; to use the content as one value, set targetPath")

func parse(content []byte) (map[string]any, error) {
	converted, err := yaml.YAMLToJSON(content)
	if err != nil {
		return nil, err
	}
	var values map[string]any
	if json.Unmarshal(converted, &values) != nil {
		return nil, errNotAMap
	}
	return values, nil
}

// harmless matches the start of an error about a line, up to where it might quote anything.
var harmless = regexp.MustCompile(`line \d+: [a-zA-Z0-9 ;,]*`)

// withoutContent keeps of a parser's error what cannot come from the file.
func withoutContent(err error) error {
	return fmt.Errorf("it is not valid: %s", cmp.Or(strings.TrimSpace(harmless.FindString(err.Error())), "check its YAML keys, tags and anchors"))
}
