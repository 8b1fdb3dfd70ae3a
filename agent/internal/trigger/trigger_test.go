package trigger

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

func data(key, value string) map[string][]byte { return map[string][]byte{key: []byte(value)} }

func TestHashes(t *testing.T) {
	h := hashOf(data("foo", "bar"), nil)
	// The second is the SHA-256 of "3:foo3:bar".
	if h.legacy != "8843d7f92416211de9ebb963ff4ce28125932878" || h.current != "4e415c93c59ca760cc64faa587c5263c42eb1bcbdd6fccf8a34f3a1475d1e403" {
		t.Errorf("got %+v", h)
	}
	// The SHA-1 of "za12": keys of data, keys of binaryData, and then the values.
	if got := hashOf(data("z", "1"), data("a", "2")).legacy; got != "682f52d31d482d379d01ad7e44ca8b5634718244" {
		t.Errorf("with binaryData: %s", got)
	}
	if hashOf(data("a", "bc"), nil).current == hashOf(data("ab", "c"), nil).current {
		t.Error("the boundary between key and value does not count")
	}
	empty := hashOf(nil, nil)
	if h.matches("") || !h.matches(h.legacy) || !empty.matches("") || !empty.matches(h.legacy) || empty.matches(h.current) {
		t.Error("a stamp is judged wrongly")
	}
}

func TestStampKeys(t *testing.T) {
	if got := (config{kindConfigMap, strings.Repeat("c", 43)}).stampKey(); got != "trigger.k8s.io/configMap-"+strings.Repeat("c", 43)+"-last-hash" {
		t.Errorf("the longest name that fits gives %s", got)
	}
	seen := map[string]bool{}
	for _, kind := range []configKind{kindSecret, kindConfigMap} {
		for length := 40; length <= 253; length++ {
			key := config{kind, strings.Repeat("n", length)}.stampKey()
			if problems := validation.IsQualifiedName(key); len(problems) > 0 || seen[key] {
				t.Fatalf("%s is taken or invalid: %v", key, problems)
			}
			seen[key] = true
		}
	}
}

func TestTrackedBy(t *testing.T) {
	var pod corev1.PodSpec
	err := yaml.UnmarshalStrict([]byte(`
volumes:
  - {name: a, secret: {secretName: volume}}
  - {name: b, configMap: {name: volume, optional: true}}
  - {name: c, projected: {sources: [{secret: {name: projected}}, {configMap: {name: projected}}, {downwardAPI: {}}]}}
initContainers:
  - {name: init, envFrom: [{secretRef: {name: init}}, {configMapRef: {name: init}}]}
containers:
  - name: main
    env:
      - {name: A, value: plain}
      - {name: B, valueFrom: {secretKeyRef: {name: volume, key: k, optional: true}}}
      - {name: C, valueFrom: {configMapKeyRef: {name: env, key: k}}}
      - {name: D, valueFrom: {secretKeyRef: {name: env, key: k}}}`), &pod)
	if err != nil {
		t.Fatal(err)
	}
	for want, annotations := range map[string]map[string]string{
		"": {annotationAuto: "false"},
		"ConfigMap a;ConfigMap b;Secret env!;Secret x;": {annotationSecrets: " env , x,,", annotationConfigMaps: "a", annotationConfigMapsLower: "b,a"},
		"ConfigMap env!;ConfigMap init!;ConfigMap projected!;ConfigMap volume;Secret env!;Secret init!;Secret projected!;Secret volume!;": {annotationAuto: "true"},
	} {
		got := ""
		for _, c := range trackedBy(annotations, &pod) {
			got += c.String() + map[bool]string{true: "!"}[c.required] + ";"
		}
		if got != want {
			t.Errorf("%v tracks %s, want %s", annotations, got, want)
		}
	}
}

func TestEndlessChangesRollAtTheUpperBound(t *testing.T) {
	d, start := Debounce{Quiet: 2 * time.Second, Max: 10 * time.Second}, time.Now()
	var b burst
	for second, want := range []int{2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 0} {
		now := start.Add(time.Duration(second) * time.Second)
		if b = b.see(fmt.Sprint(second), now); d.remaining(b, now) != time.Duration(want)*time.Second {
			t.Errorf("at second %d, %s remain", second, d.remaining(b, now))
		}
	}
	later := start.Add(time.Second)
	if got := d.remaining(burst{}.see("same", start).see("same", later), later); got != time.Second {
		t.Errorf("seeing the same again leaves %s", got)
	}
}
