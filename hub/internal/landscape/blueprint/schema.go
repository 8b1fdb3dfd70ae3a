package blueprint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

// validate checks a value against a schema of the blueprint.
func (r *run) validate(schema, value json.RawMessage) error {
	if len(schema) == 0 {
		return nil
	}
	const location = "schema:///"
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2019)
	compiler.UseLoader(r)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err := errors.Join(err, compiler.AddResource(location, document)); err != nil {
		return err
	}
	compiled, err := compiler.Compile(location)
	if err != nil {
		return fmt.Errorf("its schema: %w", err)
	}
	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return err
	}
	if err := compiled.Validate(decoded); err != nil {
		_, problems, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("it does not match its schema: %s", problems)
	}
	return nil
}

// Load resolves a schema's $ref, within the blueprint only.
func (r *run) Load(url string) (any, error) {
	scheme, name, _ := strings.Cut(url, "://")
	var content []byte
	switch scheme {
	case "local":
		if content = r.definition.LocalTypes[name]; content == nil {
			return nil, fmt.Errorf("localTypes has no %s", name)
		}
	case "blueprint":
		text, err := r.Files.read(name)
		if err != nil {
			return nil, err
		}
		if content, err = yaml.YAMLToJSON([]byte(text)); err != nil {
			return nil, err
		}
	case "cd":
		return nil, errComponents
	default:
		return nil, errors.New("a $ref must start with local:// or blueprint://")
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(content))
}
