package monitor

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
)

// ConfigMapChanged must be told of each change to a ConfigMap, since one may be a hold.
func (m *Monitor) ConfigMapChanged(configMap metav1.Object, _ bool) {
	release, isHold := strings.CutPrefix(configMap.GetName(), fleet.HoldPrefix)
	if !isHold {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.holdsChanged)
	m.holdsChanged = make(chan struct{})
	if w := m.byRelease[client.ObjectKey{Namespace: configMap.GetNamespace(), Name: release}]; w != nil {
		w.poke()
	}
}

func held(ctx context.Context, reader client.Reader, work *fleet.HelmWork) (bool, error) {
	hold := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}
	err := reader.Get(ctx, client.ObjectKey{Namespace: work.Namespace, Name: fleet.HoldPrefix + work.ReleaseName}, hold)
	return err == nil, client.IgnoreNotFound(err)
}

func describeHold(work *fleet.HelmWork) string {
	return fmt.Sprintf("held on the cluster by ConfigMap %s/%s%s", work.Namespace, fleet.HoldPrefix, work.ReleaseName)
}

// AwaitUnheld returns once a release has no hold. If it has to wait, it says why first.
func (m *Monitor) AwaitUnheld(ctx context.Context, work *fleet.HelmWork, waiting func(why string)) error {
	for {
		m.mu.Lock()
		changed := m.holdsChanged
		m.mu.Unlock()
		if holds, err := held(ctx, m.Cached, work); !holds {
			return err
		}
		waiting(describeHold(work))
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		}
	}
}
