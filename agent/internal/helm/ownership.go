package helm

import (
	"cmp"
	"fmt"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/agent/internal/releasestore"
	appv1 "flotilla.dev/shared/api/app/v1"
	"flotilla.dev/shared/ownership"
	"flotilla.dev/shared/text"
)

func (r Request) release() client.ObjectKey {
	return client.ObjectKey{Namespace: r.Namespace, Name: r.ReleaseName}
}

func (r Request) owns(live metav1.Object) bool { return ownership.ReleaseOf(live) == r.release() }

// OtherRelease returns the release that a live object belongs to, if that is not the request's.
func (r Request) OtherRelease(live metav1.Object) string {
	if other := ownership.ReleaseOf(live); other.Name != "" && other != r.release() {
		return other.String()
	}
	return ""
}

// lastToRun returns the revision whose objects were last all in place, or nil.
func (r *run) lastToRun() *releasestore.Revision {
	history := r.history.Revisions()
	return cmp.Or(history.Deployed(), history.Newest(func(revision *releasestore.Revision) bool { return revision.Info.Status == release.StatusUninstalling }))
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
		if live == nil || c.run.owns(live) && ownership.Labelled(live) {
			continue
		}
		conflict := identify(object).String()
		if other := ownership.ReleaseOf(live); other.Name != "" {
			conflict += fmt.Sprintf(" (of release %s)", other)
		}
		conflicts = append(conflicts, conflict)
	}
	if len(conflicts) == 0 {
		return nil
	}
	return fmt.Errorf("these objects exist and are not this release's: %s. Remove them, or annotate the request with %s=true to take them over",
		text.List(conflicts, 10), appv1.AnnotationForceAdopt)
}
