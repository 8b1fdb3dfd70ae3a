package blueprint

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"flotilla.dev/hub/internal/landscape/dataflow"
	ls "flotilla.dev/shared/api/landscaper/v1alpha1"
	"flotilla.dev/shared/worker"
)

// run is one evaluation of a blueprint, in a child process.
type run struct {
	Input
	state      State
	definition *definition
	bindings   map[string]any
	// absent holds the optional imports that have no value.
	absent map[string]bool
	depth  int
	out    Output
}

// Handlers returns what a child process serves.
func Handlers(parent *worker.Parent) worker.Handlers {
	state := func(name string) (kept json.RawMessage, err error) {
		err = parent.Ask(methodState, name, &kept)
		return kept, err
	}
	serve := func(step func(*run) error) worker.Handler {
		return worker.Handle(func(in Input) (Output, error) { return evaluateBlueprint(in, state, step), nil })
	}
	return worker.Handlers{methodPlan: serve((*run).plan), methodExport: serve((*run).export)}
}

func evaluateBlueprint(in Input, state State, step func(*run) error) Output {
	r := &run{Input: in, state: state, absent: map[string]bool{}, out: Output{Imports: map[string]Import{}, State: map[string]json.RawMessage{}}}
	err := r.bindImports()
	if err == nil {
		err = step(r)
	}
	if err != nil {
		return Output{Failure: err.Error(), IsCycle: errors.As(err, new(dataflow.CycleError)), State: r.out.State}
	}
	return r.out
}

// decode keeps whole numbers whole, so that a template prints a million as 1000000.
func decode(encoded []byte) (value any, err error) {
	err = kubejson.Unmarshal(encoded, &value)
	return value, err
}

func toPlain(value any) (any, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return decode(encoded)
}

func applyMappings(mappings map[string]apiextensionsv1.JSON, names map[string]any) (map[string]json.RawMessage, error) {
	results := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(mappings)) {
		value, err := toPlain(mappings[name])
		if err == nil {
			value, err = evaluate(value, names)
		}
		if err == nil {
			results[name], err = json.Marshal(value)
		}
		if err != nil {
			return nil, fmt.Errorf("data mapping %s: %w", name, err)
		}
	}
	return results, nil
}

func decodeImports(imports map[string]Import) (values map[string]any, err error) {
	values = map[string]any{}
	for name, imported := range imports {
		if values[name], err = decode(imported.JSON); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (r *run) bindImports() (err error) {
	if r.definition, err = r.Files.definition(); err != nil {
		return err
	}
	given, err := decodeImports(r.Imports)
	if err != nil {
		return err
	}
	mapped, err := applyMappings(r.Spec.ImportDataMappings, given)
	if err != nil {
		return err
	}
	if err := r.takeImports(r.definition.Imports, mapped); err != nil {
		return err
	}
	imports, err := decodeImports(r.out.Imports)
	if err != nil {
		return err
	}
	blueprint, err := toPlain(r.Spec.Blueprint)
	r.bindings = map[string]any{"imports": imports, "blueprint": blueprint, "blueprintDef": blueprint, "cd": nil, "components": nil, "componentDescriptorDef": nil}
	for _, e := range r.definition.ImportExecutions {
		var result struct {
			Bindings map[string]any `json:"bindings"`
			Errors   []string       `json:"errors"`
		}
		var raw json.RawMessage
		if err := r.execute(e, "", &raw); err != nil {
			return err
		}
		if err := kubejson.Unmarshal(raw, &result); err != nil {
			return fmt.Errorf("executor %s: %w", e.Name, err)
		}
		if len(result.Errors) > 0 {
			return fmt.Errorf("executor %s refuses the imports: %s", e.Name, strings.Join(result.Errors, "; "))
		}
		maps.Copy(imports, result.Bindings)
	}
	return err
}

func (r *run) takeImports(declared []parameter, mapped map[string]json.RawMessage) error {
	for _, p := range declared {
		value, found := r.Imports[p.Name]
		optional := p.Required != nil && !*p.Required
		if result, isMapped := mapped[p.Name]; isMapped {
			value, found = Import{Data, result}, true
		} else if !found && optional && p.shape() == Data && p.Default.Value != nil {
			value, found = Import{Data, p.Default.Value}, true
		}
		if !found && optional {
			r.markAbsent(p)
			continue
		} else if !found {
			return fmt.Errorf("the blueprint needs the import %s: add it to spec.imports or spec.importDataMappings", p.Name)
		}
		if err := r.checkImport(p, value); err != nil {
			return fmt.Errorf("import %s: %w", p.Name, err)
		}
		r.out.Imports[p.Name] = value
		if err := r.takeImports(p.Imports, mapped); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) markAbsent(p parameter) {
	r.absent[p.Name] = true
	for _, nested := range p.Imports {
		r.markAbsent(nested)
	}
}

func (r *run) checkImport(p parameter, value Import) error {
	if value.Shape != p.shape() {
		return fmt.Errorf("the blueprint needs type %s, and is given %s", p.shape(), value.Shape)
	}
	if value.Shape == Data {
		return r.validate(p.Schema, value.JSON)
	}
	targets, err := value.targets()
	for _, target := range targets {
		if wanted := qualifiedType(p.TargetType); wanted != "" && target.Spec.Type != wanted && target.Spec.Type != p.TargetType {
			return fmt.Errorf("Target %s has the type %q, and the blueprint needs %s", target.Name, target.Spec.Type, wanted)
		}
	}
	return err
}

// targets returns an import's Targets by index or key. A single one has the empty key.
func (i Import) targets() (targets map[string]ls.Target, err error) {
	targets = map[string]ls.Target{}
	var list []ls.Target
	switch i.Shape {
	case Target:
		var single ls.Target
		err = json.Unmarshal(i.JSON, &single)
		targets[""] = single
	case TargetList:
		err = json.Unmarshal(i.JSON, &list)
	case TargetMap:
		err = json.Unmarshal(i.JSON, &targets)
	}
	for index, target := range list {
		targets[fmt.Sprint(index)] = target
	}
	return targets, err
}
