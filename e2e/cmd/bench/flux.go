package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/shared/blob"
	"flotilla.dev/shared/chartfs"
)

// startFlux runs helm-controller with as many workers as the others have operations in flight.
func (b *bench) startFlux() *exec.Cmd {
	c1 := b.fleet.Cluster("c1")
	got(b.fleet.Kubectl(b.ctx, c1, "", "apply", "--server-side", "-f", *fluxDir))
	got(b.fleet.Kubectl(b.ctx, c1, "", "wait", "--for=condition=Established", "-f", *fluxDir))
	cmd := exec.CommandContext(b.ctx, filepath.Join(*fluxDir, "helm-controller"), fmt.Sprint("--concurrent=", atOnce), "--metrics-addr=0", "--health-addr=0")
	cmd.Env = []string{"KUBECONFIG=" + c1.Kubeconfig, "HOME=" + b.fleet.Dir, "RUNTIME_NAMESPACE=default"}
	cmd.Stderr = got(os.Create(b.fleet.LogFile("flux")))
	check(cmd.Start())
	b.applyFlux(b.namespace(), "warm", 1)
	return cmd
}

func (b *bench) syncFlux(namespace, round string) time.Duration {
	return b.applyFlux(namespace, round, releaseCount)
}

func fluxReleases() *unstructured.UnstructuredList {
	return &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmReleaseList"}}
}

// applyFlux stands in for source-controller with one HelmChart that is ready, which favours Flux.
func (b *bench) applyFlux(namespace, round string, count int) time.Duration {
	now := time.Now().UTC().Format(time.RFC3339)
	source := got(chartfs.Objects(fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {name: chart, namespace: %s}
spec: {chart: chart, interval: 1h, sourceRef: {kind: HelmRepository, name: none}}
status:
  observedGeneration: 1
  artifact: {url: %q, path: chart.tgz, revision: %q, digest: "sha256:%s", lastUpdateTime: %[5]q}
  conditions: [{type: Ready, status: "True", reason: Stored, message: stored, observedGeneration: 1, lastTransitionTime: %[5]q}]`,
		namespace, b.server.URL+b.served, b.chart.Metadata.Version, blob.Digest(got(os.ReadFile(b.archive))), now)))[0]
	status := source.Object["status"]
	if err := b.c1.Create(b.ctx, source); !apierrors.IsAlreadyExists(err) {
		source.Object["status"] = status
		check(errors.Join(err, b.c1.Status().Update(b.ctx, source)))
	}
	return b.until(b.c1, fluxReleases(), namespace, count, func() {
		each(count, atOnce, func(i int) error {
			return b.apply(b.c1, fmt.Sprintf("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: r%d, namespace: %s, annotations: {round: %s}}\n"+
				"spec: {interval: 1h, chartRef: {kind: HelmChart, name: chart}, install: {disableWait: true}, upgrade: {disableWait: true}, values: %s}",
				i, namespace, round, valuesJSON(round, i)))
		})
	}, func(object client.Object) bool {
		var release struct {
			Status struct{ Conditions []metav1.Condition }
		}
		check(json.Unmarshal(got(json.Marshal(object)), &release))
		ready := meta.FindStatusCondition(release.Status.Conditions, "Ready")
		return ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == object.GetGeneration() && object.GetAnnotations()["round"] == round
	})
}

// forgetFlux keeps the next helm-controller from starting with this one's releases.
func (b *bench) forgetFlux() {
	list := fluxReleases()
	check(b.c1.List(b.ctx, list))
	each(len(list.Items), atOnce, func(i int) error {
		return errors.Join(b.c1.Patch(b.ctx, &list.Items[i], client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))), b.c1.Delete(b.ctx, &list.Items[i]))
	})
}
