package v1alpha1

// Health sums up a release's objects on one cluster.
type Health string

// The kinds of health.
const (
	Healthy Health = "Healthy"
	// Progressing may still become healthy by itself.
	Progressing Health = "Progressing"
	// RestartRequired has a workload with the OnDelete strategy whose pods are old.
	RestartRequired Health = "RestartRequired"
	Unhealthy       Health = "Unhealthy"
)

// DriftMode says what happens to an object that differs from the chart's.
//
// +kubebuilder:validation:Enum=Ignore;Report;Correct
type DriftMode string

// The modes. An empty one is DriftReport.
const (
	DriftIgnore  DriftMode = "Ignore"
	DriftReport  DriftMode = "Report"
	DriftCorrect DriftMode = "Correct"
)

// HoldPrefix and a release's name make the name of the ConfigMap that holds it still, in its own namespace and cluster.
const HoldPrefix = "flotilla-hold-"

// DriftPolicy says what happens when a release's objects are changed on their cluster.
type DriftPolicy struct {
	// Mode is Ignore, Report (the default) or Correct.
	Mode DriftMode `json:"mode,omitempty"`
	// Ignore lists what may differ.
	// +kubebuilder:validation:MaxItems=64
	Ignore []DriftException `json:"ignore,omitempty"`
}

// DriftException lets objects, or some of their fields, differ.
type DriftException struct {
	// Kind is the objects' kind. Empty means any.
	Kind string `json:"kind,omitempty"`
	// Name is the objects' name. Empty means any.
	Name string `json:"name,omitempty"`
	// Paths are JSON pointers, such as /spec/replicas. Without any, the whole object may differ or be missing.
	// +kubebuilder:validation:items:Pattern=`^/.+`
	Paths []string `json:"paths,omitempty"`
}
