package blueprint

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"flotilla.dev/hub/internal/landscape/dataflow"
	ls "flotilla.dev/shared/api/landscaper/v1alpha1"
)

const (
	stateOfDeploy = "deploy"
	stateOfExport = "export"
)

func (r *run) plan() error {
	if err := r.planSubinstallations(); err != nil {
		return err
	}
	return r.planItems()
}

type renderedItem struct {
	ls.DeployItemTemplate
	Target *struct {
		Name, Import, Key string
		Index             *int
	} `json:"target"`
}

func (r *run) planItems() error {
	for _, e := range r.definition.DeployExecutions {
		var result struct{ DeployItems []renderedItem }
		if err := r.execute(e, stateOfDeploy, &result); err != nil {
			return err
		}
		for _, item := range result.DeployItems {
			target, err := r.targetOf(item)
			if item.Type == "" {
				err = errors.New("it needs a type")
			}
			if err != nil {
				return fmt.Errorf("deploy item %s: %w", item.Name, err)
			}
			item.DeployItemTemplate.Target = target
			r.out.Items = append(r.out.Items, item.DeployItemTemplate)
		}
	}
	_, err := dataflow.OfItems(r.out.Items)
	return err
}

func (r *run) targetOf(item renderedItem) (*ls.Ref, error) {
	ref := item.Target
	if ref == nil {
		return nil, nil
	} else if ref.Import == "" {
		return &ls.Ref{Name: ref.Name}, nil
	}
	element := ref.Key
	if ref.Index != nil {
		element = fmt.Sprint(*ref.Index)
	}
	targets, err := r.out.Imports[ref.Import].targets()
	target, found := targets[element]
	if err != nil || !found {
		return nil, fmt.Errorf("its target is not among the imports: import %q, index or key %q", ref.Import, element)
	}
	return &ls.Ref{Name: target.Name, Namespace: target.Namespace}, nil
}

func (r *run) planSubinstallations() error {
	var subs []Subinstallation
	for _, e := range r.definition.SubinstallationExecutions {
		var result struct{ Subinstallations []Subinstallation }
		if err := r.execute(e, stateOfDeploy, &result); err != nil {
			return err
		}
		subs = append(subs, result.Subinstallations...)
	}
	for i, static := range r.definition.Subinstallations {
		sub, err := r.staticSubinstallation(static)
		if err != nil {
			return fmt.Errorf("subinstallations[%d]: %w", i, err)
		}
		subs = append(subs, sub)
	}
	var nodes []dataflow.Node
	for i, sub := range subs {
		if len(validation.IsDNS1123Label(sub.Name)) > 0 || slices.ContainsFunc(subs[:i], func(other Subinstallation) bool { return other.Name == sub.Name }) {
			return fmt.Errorf("each sub-installation needs a DNS label of its own for a name, and %q is none", sub.Name)
		}
		nodes = append(nodes, dataflow.NodeOf(sub.Name, sub.Wiring))
	}
	siblings := dataflow.New(nodes)
	for i := range subs {
		if err := errors.Join(r.wire(&subs[i], siblings), siblings.Check(subs[i].Name)); err != nil {
			return fmt.Errorf("sub-installation %s: %w", subs[i].Name, err)
		}
	}
	r.out.Subinstallations = subs
	return nil
}

func (r *run) staticSubinstallation(entry json.RawMessage) (sub Subinstallation, err error) {
	var ref struct{ File string }
	if json.Unmarshal(entry, &ref) == nil && ref.File != "" {
		content, err := r.Files.read(ref.File)
		if err != nil {
			return sub, err
		}
		entry = json.RawMessage(content)
	}
	err = yaml.Unmarshal(entry, &sub)
	return sub, err
}

// wire drops a sub-installation's imports of absent optional data, and checks that all others have a source.
func (r *run) wire(sub *Subinstallation, siblings dataflow.Graph) error {
	if sub.Blueprint.Ref != "" {
		return errComponents
	} else if sub.Blueprint.Filesystem == nil {
		return errors.New("it needs blueprint.filesystem")
	}
	sub.Imports.Data = slices.DeleteFunc(sub.Imports.Data, func(data ls.DataImport) bool {
		return r.absent[data.DataRef] && !siblings.Gives(dataflow.DataKey(data.DataRef))
	})
	if slices.ContainsFunc(sub.Imports.Data, func(data ls.DataImport) bool { return data.DataRef == "" }) {
		return errors.New("it can import data only by dataRef; import Secrets and ConfigMaps into the root")
	}
	fromParent := map[string]bool{}
	for name, imported := range r.out.Imports {
		if imported.Shape == Data {
			fromParent[dataflow.DataKey(name)] = true
		}
		targets, _ := imported.targets() // takeImports has read them
		for element := range targets {
			fromParent[dataflow.TargetKey(strings.TrimSuffix(name+"["+element+"]", "[]"))] = true
		}
	}
	node := dataflow.NodeOf(sub.Name, sub.Wiring)
	for _, key := range node.Needs {
		if !fromParent[key] && !siblings.Gives(key) && !strings.Contains(key, " #") {
			return fmt.Errorf("it imports %s, which neither its parent imports nor a sibling exports", key)
		}
	}
	for _, key := range node.Gives {
		if fromParent[key] {
			return fmt.Errorf("it exports %s, which its parent imports", key)
		}
	}
	for _, target := range sub.Imports.Targets {
		for shape, name := range map[Shape]string{TargetList: target.TargetListRef, TargetMap: target.TargetMapRef} {
			if name != "" && r.out.Imports[name].Shape != shape {
				return fmt.Errorf("it imports %s, which is no %s that its parent imports", name, shape)
			}
		}
	}
	return nil
}
