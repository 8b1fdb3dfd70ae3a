package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"flotilla.dev/e2e/chartserver"
	"flotilla.dev/e2e/sandbox"
	appv1 "flotilla.dev/shared/api/app/v1"
	"flotilla.dev/shared/chartarchive"
	"flotilla.dev/shared/text"
)

const (
	releaseName = "r"
	stepTimeout = 3 * time.Minute
)

// trial takes one chart through its life on both clusters.
type trial struct {
	fleet      *sandbox.Fleet
	ours, twin *sandbox.Cluster
	server     *chartserver.Server
	folder     string
	namespace  string
}

func oneLine(err error) string { return text.Clip(strings.Join(strings.Fields(err.Error()), " "), 400) }

func (t trial) run(ctx context.Context) (verdict, string) {
	loader.MaxDecompressedFileSize = chartarchive.MaxUnpacked
	loaded, err := loader.LoadDir(t.folder)
	if err != nil {
		return bothRefuse, "it cannot be packaged: " + oneLine(err)
	}
	objects := newComparison(t)
	result, detail := t.installAndUpgrade(ctx, loaded, objects)
	_, twinErr := t.fleet.Helm(ctx, t.twin, "uninstall", releaseName, "--namespace", t.namespace, "--ignore-not-found", "--wait")
	err = t.delete(ctx)
	if err == nil && result == same {
		err = errors.Join(twinErr, objects.compare(ctx))
	}
	if err != nil && result != differs {
		return differs, "after the delete: " + oneLine(err)
	}
	return result, detail
}

func (t trial) installAndUpgrade(ctx context.Context, loaded *chart.Chart, objects *comparison) (verdict, string) {
	var refusal error
	for _, step := range []string{"install", "upgrade"} {
		archive, err := chartutil.Save(loaded, filepath.Join(t.fleet.Dir, "charts"))
		if err != nil {
			return differs, oneLine(err)
		}
		if refusal == nil {
			_, refusal = t.fleet.Helm(ctx, t.twin, step, releaseName, archive, "--namespace", t.namespace, "--create-namespace")
		}
		err = t.request(ctx, archive)
		if err != nil && refusal != nil {
			return bothRefuse, oneLine(err)
		}
		if err == nil && refusal == nil {
			err = errors.Join(objects.learn(ctx, archive), objects.compare(ctx))
		}
		if err != nil {
			return differs, fmt.Sprintf("after the %s: %s", step, oneLine(err))
		}
		// A new version changes the labels of most objects, whatever values the chart has.
		loaded.Metadata.Version = semver.MustParse(loaded.Metadata.Version).IncMinor().String()
	}
	if refusal != nil {
		return onlyFlotilla, oneLine(refusal)
	}
	return same, fmt.Sprintf("%d objects", len(objects.known))
}

func (t trial) emptyRequest() *appv1.HelmRequest {
	return &appv1.HelmRequest{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: t.namespace}}
}

// request installs or upgrades through the hub, and returns the reason of a failure.
func (t trial) request(ctx context.Context, archive string) error {
	content, err := os.ReadFile(archive)
	if err != nil {
		return err
	}
	path := "/" + t.namespace + "/" + filepath.Base(archive)
	t.server.Put(path, content)
	request, hub := t.emptyRequest(), t.fleet.Hub.Client
	_, err = controllerutil.CreateOrPatch(ctx, hub, request, func() error {
		request.Spec = appv1.HelmRequestSpec{
			Source: &appv1.ChartSource{HTTP: &appv1.HTTPSource{URL: t.server.URL + path}}, ClusterName: t.ours.Name, ReleaseName: releaseName, Namespace: t.namespace,
		}
		return nil
	})
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, stepTimeout, true, func(ctx context.Context) (bool, error) {
		latest := t.emptyRequest()
		if err := hub.Get(ctx, client.ObjectKeyFromObject(latest), latest); err != nil || latest.Status.ObservedGeneration != latest.Generation {
			return false, err
		}
		if latest.Status.Phase == appv1.PhaseFailed {
			return false, errors.New(latest.Status.Reason)
		}
		if drifted := meta.FindStatusCondition(latest.Status.Conditions, appv1.ConditionDrifted); drifted != nil && drifted.Status == metav1.ConditionTrue {
			return false, errors.New("drift: " + drifted.Message)
		}
		if strings.Contains(latest.Status.Reason, "state is unknown") {
			return false, errors.New(latest.Status.Reason)
		}
		return latest.Status.Phase == appv1.PhaseSynced, nil
	})
}

func (t trial) delete(ctx context.Context) error {
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, stepTimeout, true, func(ctx context.Context) (bool, error) {
		err := t.fleet.Hub.Client.Delete(ctx, t.emptyRequest())
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
}
