package suite

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"flotilla.dev/e2e/sandbox"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
	"flotilla.dev/shared/chartfs"
	"flotilla.dev/shared/payload"
	"flotilla.dev/shared/version"
)

func (s *scene) metrics(what string) string {
	s.Helper()
	address, err := s.world.MetricsURL(what)
	s.must(err)
	response, err := http.Get(address)
	s.must(err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	s.must(err)
	return string(page)
}

func TestMetricsAndGracefulShutdown(t *testing.T) {
	s := newScene(t)
	s.publish("note", "1.0.0", noteChart.with(files{"templates/bad.yaml": "{{ if .Values.bad }}{{ fail `no` }}{{ end }}"}))
	s.install("good", "chart: $NS/note, clusterName: c1")
	s.request("bad", "chart: $NS/note, clusterName: c1, values: {bad: true}")
	s.failed("bad")
	s.eventually(func() error {
		return errors.Join(
			contains("the hub's metrics", s.metrics("hub"), "flotilla_helmrequests{phase=\"Failed\"} 1\n", "flotilla_clusters{ready=\"true\"} 4\n"),
			contains("the agent's", s.metrics("agent/c1"), `flotilla_action_duration_seconds_count{action="apply"}`, `flotilla_action_failures_total{action="apply"}`))
	})
	for what, program := range map[string][2]string{"hub": {fleet.GlobalCluster, chartfs.Hub}, "agent/c1": {"c1", chartfs.Agent}} {
		code, err := world.Stop(what)
		var lease coordinationv1.Lease
		s.must(errors.Join(err, s.on(program[0]).Get(s.ctx, client.ObjectKey{Namespace: sandbox.Namespace, Name: program[1]}, &lease), world.Restart(s.ctx, what)))
		s.must(errors.Join(equal("the exit code", code, 0), equal("the leader", ptr.Deref(lease.Spec.HolderIdentity, ""), "")))
	}
}

func TestRegisterExplainsAndLeavesAReleaseToTakeOver(t *testing.T) {
	s := parallelScene(t)
	cluster := s.extraCluster("selfish", true)
	nobody, err := sandbox.FreeAddress()
	s.must(err)
	s.must(failsWith(world.Register(s.ctx, cluster, "--hub-server", "https://"+nobody, "--timeout", "20s"), "is loopback", "joining the hub", "connection refused"))
	s.must(failsWith(world.Register(s.ctx, cluster, "--set", "imagge=x"), "imagge"))
	s.must(world.Register(s.ctx, cluster))

	archive := filepath.Join(t.TempDir(), "flotilla-agent-"+version.Version+".tgz")
	s.helm("c1", "package", "../../charts/flotilla-agent", "-d", filepath.Dir(archive))
	content, err := os.ReadFile(archive)
	s.must(err)
	s.server.Put("/agent.tgz", content)
	s.install("flotilla-agent", "clusterName: selfish, namespace: flotilla-system, values: {image: {tag: next}}, source: {http: {url: "+s.server.URL+"/agent.tgz}}")
	runs := func() error {
		return contains("the agent", s.kubectl("selfish", "get", "-n", sandbox.Namespace, "deployment/flotilla-agent", "secret/"+fleet.JoinSecret, "-o", "wide"), "flotilla-agent:next")
	}
	s.must(runs())

	t.Log("Registering again does not set it back, and deleting the request does not remove it.")
	s.must(world.Register(s.ctx, cluster))
	s.delete("flotilla-agent")
	s.must(runs())
	s.barrier("selfish")
}

func TestAgentRefusesWorkFromALaterRelease(t *testing.T) {
	s := newScene(t)
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
	s.kubectl(fleet.GlobalCluster, "patch", "crd", "assignments.flotilla.dev", "--type=json", "-p", `[
		{"op": "add", "path": "`+spec+`/helm/properties/future", "value": {"type": "boolean"}},
		{"op": "add", "path": "`+spec+`/intent/enum/-", "value": "Future"}]`)
	namespace := s.fleetCluster("c1").Status.Namespace
	s.must(s.hub.Create(s.ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: s.ns}, Data: map[string][]byte{payload.Key: payload.Chunks([]byte(`{"later": 1}`))[0]},
	}))
	const release = "helm: {releaseName: r, namespace: $NS, timeout: 1m"
	for unknown, work := range map[string]string{
		"helm.future": "intent: Absent, " + release + ", future: true}",
		"Future":      "intent: Future, " + release + "}",
		"later":       "intent: Absent, payload: [$NS], " + release + "}",
	} {
		a := &fleet.Assignment{}
		s.eventually(func() error {
			// For a moment the API server goes on pruning the new field.
			if a.Done() {
				s.must(s.hub.Delete(s.ctx, a))
			}
			*a = fleet.Assignment{}
			err := s.tryApply(fleet.GlobalCluster, "apiVersion: flotilla.dev/v1alpha1\nkind: Assignment\nmetadata: {name: $NS, namespace: "+namespace+"}\n"+
				"spec: {cluster: c1, owner: {kind: Future, namespace: $NS, name: x}, "+work+"}")
			return errors.Join(err, s.hub.Get(s.ctx, client.ObjectKey{Namespace: namespace, Name: s.ns}, a), contains("the message", a.Status.Message, unknown, "upgrade the agent"))
		})
		s.must(s.hub.Delete(s.ctx, a))
	}
}
