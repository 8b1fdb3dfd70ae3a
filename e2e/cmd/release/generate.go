package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"flotilla.dev/shared/chartfs"
)

// generate writes the plain manifests and the API reference.
func generate() error {
	manifests := func(path, chart string, values map[string]any) error {
		rendered, err := chartfs.Render(chart, "flotilla-system", values)
		return errors.Join(err, os.WriteFile(path, []byte("# Written by make generate, from charts/"+chart+".\n"+rendered), 0o644))
	}
	return errors.Join(
		manifests("deploy/hub.yaml", chartfs.Hub, map[string]any{"agent": map[string]any{"createNamespace": true}}),
		manifests("deploy/triggers.yaml", chartfs.Agent, map[string]any{"createNamespace": true, "triggersOnly": true}),
		reference(),
	)
}

func reference() error {
	paths, err := filepath.Glob("deploy/crds/*.yaml")
	if err != nil {
		return err
	}
	var page strings.Builder
	page.WriteString("# API reference\n\n`make generate` writes this page from the Go types. A star marks a field that is required.\n")
	for _, path := range paths {
		var crd apiextensionsv1.CustomResourceDefinition
		content, err := os.ReadFile(path)
		if err = errors.Join(err, yaml.Unmarshal(content, &crd)); err != nil {
			return err
		}
		stored := crd.Spec.Versions[slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })]
		schema := *stored.Schema.OpenAPIV3Schema
		fmt.Fprintf(&page, "\n## %s\n\n`%s/%s`, %s. %s\n\n| Field | Type | Meaning |\n|---|---|---|\n",
			crd.Spec.Names.Kind, crd.Spec.Group, stored.Name, strings.ToLower(string(crd.Spec.Scope)), oneLine(schema.Description))
		for _, common := range []string{"apiVersion", "kind", "metadata"} {
			delete(schema.Properties, common)
		}
		describeFields(&page, "", schema)
	}
	return os.WriteFile("docs/api.md", []byte(page.String()), 0o644)
}

func describeFields(page *strings.Builder, prefix string, schema apiextensionsv1.JSONSchemaProps) {
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		field, path, star := schema.Properties[name], prefix+name, ""
		if slices.Contains(schema.Required, name) {
			star = "*"
		}
		meaning := oneLine(field.Description)
		if field.Items != nil {
			field, path = *field.Items.Schema, path+"[]"
		}
		kind := field.Type
		if kind == "" {
			kind = "any"
		}
		fmt.Fprintf(page, "| `%s`%s | %s | %s |\n", path, star, kind, meaning)
		// Conditions and label selectors are Kubernetes' own.
		if _, isSelector := field.Properties["matchExpressions"]; !isSelector && name != "conditions" {
			describeFields(page, path+".", field)
		}
	}
}

func oneLine(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(strings.Join(strings.Fields(text), " "))
}
