package assignment

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/equality"

	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

const annotationTrack = "flotilla.dev/track"

// Track is what the hub remembers of a request on one cluster. It is an annotation, so that it is written
// together with the spec, and a change to it alone gives the agent no work.
type Track struct {
	// Revision is the request's revision that the spec was made from.
	Revision int64 `json:"revision,omitempty"`
	// Rollout is the serial number of the last rollout that changed the cluster.
	Rollout int64 `json:"rollout,omitempty"`
	// Good is the last revision that was applied before the current spec, and GoodChart its chart there.
	Good      int64          `json:"good,omitempty"`
	GoodChart fleet.ChartRef `json:"goodChart,omitzero"`
	// Failed is the revision that the cluster was rolled back from, and Failure the cause.
	Failed  int64  `json:"failed,omitempty"`
	Failure string `json:"failure,omitempty"`
	// Preview says that the Assignment only asks the agent what the revision would change. It stays suspended.
	Preview bool `json:"preview,omitempty"`
	// Pin is the key of a pinned chart that the request's status may not have yet.
	Pin string `json:"pin,omitempty"`
	// Targets identifies the choice of clusters that last included this one.
	Targets string `json:"targets,omitempty"`
}

// TrackOf returns an Assignment's Track, which is empty for nil.
func TrackOf(a *fleet.Assignment) (track Track) {
	if a != nil {
		_ = json.Unmarshal([]byte(a.Annotations[annotationTrack]), &track) // a DeployItem's has none
	}
	return track
}

func (t Track) annotation() string {
	if t == (Track{}) {
		return ""
	}
	encoded, _ := json.Marshal(t) // numbers and strings always encode
	return string(encoded)
}

// Desired is an Assignment as it should be. If Payload is set, Spec.Payload must be its Names.
type Desired struct {
	Spec    fleet.AssignmentSpec
	Track   Track
	Payload *Payload
}

func (d Desired) matches(a *fleet.Assignment) bool {
	return a.Annotations[annotationTrack] == d.Track.annotation() && equality.Semantic.DeepEqual(&a.Spec, &d.Spec)
}
