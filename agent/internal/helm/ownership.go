package helm

import (
	"cmp"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"flotilla.dev/agent/internal/releasestore"
	appv1 "flotilla.dev/shared/api/app/v1"
	"flotilla.dev/shared/text"
)

// The marks by which Helm knows a release's objects.
const (
	labelManagedBy             = "app.kubernetes.io/managed-by"
	annotationReleaseName      = "meta.helm.sh/release-name"
	annotationReleaseNamespace = "meta.helm.sh/release-namespace"
)

func (r *run) owns(live metav1.Object) bool {
	marks := live.GetAnnotations()
	return marks[annotationReleaseName] == r.ReleaseName && marks[annotationReleaseNamespace] == r.Namespace
}

// lastToRun returns the revision whose objects were last all in place, or nil.
func (r *run) lastToRun() *releasestore.Revision {
	history := r.history.Revisions()
	return cmp.Or(history.Deployed(), history.Newest(func(revision *releasestore.Revision) bool { return revision.Info.Status == release.StatusUninstalling }))
}

// claim marks an object that has labels and no annotations as the release's.
func (r *run) claim(object metav1.Object) {
	object.GetLabels()[labelManagedBy] = "Helm"
	object.SetAnnotations(map[string]string{annotationReleaseName: r.ReleaseName, annotationReleaseNamespace: r.Namespace})
}

// explainConflicts names all objects that stand in a manifest's way, where Helm names only the first.
// It returns nil if it finds none.
func (c *kubeClient) explainConflicts(manifest string) error {
	wanted, buildErr := c.Build(strings.NewReader(manifest), true)
	existing, storedErr := c.earlierObjects()
	if c.run.ForceAdopt || buildErr != nil || storedErr != nil {
		return nil //nolint:nilerr // Helm's own error stands
	}
	var conflicts []string
	for _, object := range without(wanted, existing) {
		live, _ := c.run.get(object)
		if live == nil || c.run.owns(live) && live.GetLabels()[labelManagedBy] == "Helm" {
			continue
		}
		conflict := identify(object).String()
		if marks := live.GetAnnotations(); marks[annotationReleaseName] != "" {
			conflict += fmt.Sprintf(" (of release %s/%s)", marks[annotationReleaseNamespace], marks[annotationReleaseName])
		}
		conflicts = append(conflicts, conflict)
	}
	if len(conflicts) == 0 {
		return nil
	}
	return fmt.Errorf("these objects exist and are not this release's: %s. Remove them, or annotate the request with %s=true to take them over",
		text.List(conflicts, 10), appv1.AnnotationForceAdopt)
}
