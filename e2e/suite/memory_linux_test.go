package suite

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"flotilla.dev/e2e/chartserver"
	appv1beta1 "flotilla.dev/shared/api/app/v1beta1"
)

// peakMiB returns the most resident memory that a program has had since it started.
func (s *scene) peakMiB(program string) float64 {
	pid, err := s.world.PID(program)
	s.must(err)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	s.must(err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(line, &kibibytes)
	s.must(err)
	return kibibytes / 1024
}

func BenchmarkHubMemoryWithA25MBIndex(b *testing.B) {
	s := newScene(b)
	index := bytes.NewBufferString("apiVersion: v1\nentries:\n")
	for entry := 0; index.Len() < 25e6; entry++ {
		name := fmt.Sprint("chart", entry/200)
		if entry%200 == 0 {
			fmt.Fprintf(index, "  %s:\n", name)
		}
		fmt.Fprintf(index, `  - annotations:
      changes: |
        - kind: changed
          description: %[3]s
    apiVersion: v2
    appVersion: 3.%[2]d.0
    created: "2026-01-02T03:04:05.678901234Z"
    dependencies:
    - condition: cache.enabled
      name: cache
      repository: https://charts.example.com
      version: 2.x.x
    description: A chart that is here to make the index large, with a line of usual length
    digest: "%064[2]x"
    keywords:
    - metrics
    - storage
    - operator
    name: %[1]s
    sources:
    - https://git.example.com/%[1]s
    urls:
    - https://charts.example.com/%[1]s-1.%[2]d.0.tgz
    version: 1.%[2]d.0
`, name, entry, "x"+noise(byte(entry), 120))
	}
	s.server.Put(chartserver.IndexPath, index.Bytes())
	s.kill("hub")()
	s.barrier("c1")
	idle := s.peakMiB("hub")
	s.setRepo("url: " + s.server.URL)
	for b.Loop() {
		s.must(equal("what was skipped", s.syncRepo(appv1beta1.RepoSynced).Status.Reason, ""))
	}
	b.ReportMetric(idle, "idle-MiB")
	b.ReportMetric(s.peakMiB("hub"), "peak-MiB")
	b.ReportMetric(s.peakMiB("hub")/idle, "peak/idle")
}

// The Secrets carry the copy of their data that kubectl apply leaves in an annotation, which is metadata.
func BenchmarkAgentMemoryWith5000Secrets(b *testing.B) {
	s := newScene(b).at("crowded")
	s.triggersOnly("crowded")
	s.settle()
	without := s.peakMiB("agent/crowded")
	for b.Loop() {
		var writes errgroup.Group
		writes.SetLimit(8)
		for i := range 5000 {
			secret := &corev1.Secret{ObjectMeta: s.meta(fmt.Sprint("unrelated", i)), StringData: files{"data": noise(byte(i), 50_000)}}
			secret.Annotations = files{corev1.LastAppliedConfigAnnotation: secret.StringData["data"]}
			writes.Go(func() error { return s.on("crowded").Create(s.ctx, secret) })
		}
		s.must(writes.Wait())
		s.sleeper()
	}
	watching := s.peakMiB("agent/crowded")
	s.kill("agent/crowded")()
	s.settle()
	b.ReportMetric(without, "without-MiB")
	b.ReportMetric(watching-without, "added-MiB")
	b.ReportMetric(s.peakMiB("agent/crowded")-without, "added-at-start-MiB")
	b.ReportMetric(s.peakMiB("agent/crowded")/without, "with/without")
}
