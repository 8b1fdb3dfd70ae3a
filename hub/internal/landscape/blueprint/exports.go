package blueprint

import (
	"encoding/json"
	"fmt"
	"maps"

	ls "flotilla.dev/shared/api/landscaper/v1alpha1"
	"flotilla.dev/shared/merge"
)

// ExportedTarget is the form in which a template exports a Target.
type ExportedTarget struct {
	ls.TargetSpec
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func (r *run) export() error {
	results, err := toPlain(r.Results)
	if err != nil {
		return err
	}
	r.bindings["values"] = results
	maps.Copy(r.bindings, results.(map[string]any))
	rendered := map[string]any{}
	for _, e := range r.definition.ExportExecutions {
		var result struct{ Exports map[string]json.RawMessage }
		if err := r.execute(e, stateOfExport, &result); err != nil {
			return err
		}
		if exports, err := toPlain(result.Exports); err != nil {
			return err
		} else if exports != nil {
			merge.Over(rendered, exports.(map[string]any))
		}
	}

	r.out.Exports = map[string]json.RawMessage{}
	declared := map[string]any{}
	for _, p := range r.definition.Exports {
		if value, found := rendered[p.Name]; found {
			if r.out.Exports[p.Name], err = r.checkExport(p, value); err != nil {
				return fmt.Errorf("export %s: %w", p.Name, err)
			}
			declared[p.Name] = value
		}
	}
	names := maps.Clone(declared)
	names["exports"] = declared
	mapped, err := applyMappings(r.Spec.ExportDataMappings, names)
	maps.Copy(r.out.Exports, mapped)
	return err
}

func (r *run) checkExport(p parameter, value any) (json.RawMessage, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if p.shape() == Data {
		return encoded, r.validate(p.Schema, encoded)
	}
	var target ExportedTarget
	if err := json.Unmarshal(encoded, &target); err != nil {
		return nil, err
	}
	target.Type = qualifiedType(target.Type)
	if wanted := qualifiedType(p.TargetType); wanted != "" && target.Type != wanted {
		return nil, fmt.Errorf("it has the type %q, and the blueprint declares %s", target.Type, wanted)
	}
	return json.Marshal(target)
}
