package scope

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"

	"flotilla.dev/hub/internal/landscape/job"
	ls "flotilla.dev/shared/api/landscaper/v1alpha1"
	"flotilla.dev/shared/payload"
)

const (
	maxPlainItems    = 256 << 10
	maxUnpackedItems = 64 << 20
)

// WriteExecution gives an installation's Execution its items: in a Secret if they are guarded, and else compressed if they are large.
func (s Store) WriteExecution(ctx context.Context, parent *ls.Installation, items []ls.DeployItemTemplate, guard Guard) error {
	encoded, err := json.Marshal(items)
	if err != nil {
		return err
	}
	value, spec := Value{encoded, guard}, ls.ExecutionSpec{Context: parent.Spec.Context}
	if spec.SecretRef, err = s.RefFor("Execution", parent.Name, value); err != nil {
		return err
	}
	if !guard.On && len(encoded) > maxPlainItems {
		spec.DeployItemsCompressed = bytes.Join(payload.Chunks(encoded), nil)
	} else if !guard.On {
		spec.DeployItems = items
	}
	execution := &ls.Execution{}
	execution.Name = parent.Name
	if err := job.Write(ctx, s.Client, parent, execution, func() { execution.Spec = spec }); err != nil {
		return err
	}
	return s.Keep(ctx, execution, spec.SecretRef, value)
}

// Items returns an Execution's items.
func (s Store) Items(ctx context.Context, execution *ls.Execution) (items []ls.DeployItemTemplate, guard Guard, err error) {
	var value Value
	switch spec := execution.Spec; {
	case spec.SecretRef != nil:
		if value, err = s.Open(ctx, execution.Namespace, nil, spec.SecretRef); err != nil {
			return nil, Guard{}, err
		}
		err = json.Unmarshal(value.JSON, &items)
	case len(spec.DeployItemsCompressed) > 0:
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(bytes.NewReader(spec.DeployItemsCompressed)); err == nil {
			err = json.NewDecoder(io.LimitReader(unzipped, maxUnpackedItems)).Decode(&items)
		}
	default:
		items = spec.DeployItems
	}
	if err != nil {
		return nil, Guard{}, job.Fail("InvalidItems", "the list of deploy items cannot be read: %s", value.Mask(err.Error()))
	}
	return items, value.Guard, nil
}
