package trigger

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"flotilla.dev/shared/names"
)

const (
	prefix               = "trigger.k8s.io/"
	annotationSecrets    = prefix + "triggering-secrets"
	annotationConfigMaps = prefix + "triggering-configMaps"
	// annotationConfigMapsLower is what people write who have only seen the key for Secrets.
	annotationConfigMapsLower = prefix + "triggering-configmaps"
	annotationAuto            = prefix + "auto"
	annotationDataHash        = prefix + "data-hash"
	stampSuffix               = "-last-hash"
	maxKeyName                = 63
)

// configKind is Secret or ConfigMap.
type configKind string

const (
	kindSecret    configKind = "Secret"
	kindConfigMap configKind = "ConfigMap"
)

// config names a Secret or ConfigMap in a workload's namespace.
type config struct {
	kind configKind
	name string
}

func (c config) String() string { return string(c.kind) + " " + c.name }

// stampKey returns the pod template's annotation that holds the config's last hash.
// A name that does not fit is cut, and gets a hash of the whole.
func (c config) stampKey() string {
	kind := "secret-"
	if c.kind == kindConfigMap {
		kind = "configMap-"
	}
	name := c.name
	if room := maxKeyName - len(kind) - len(stampSuffix); len(name) > room {
		name = names.DeriveWithin(room, name, name)
	}
	return prefix + kind + name + stampSuffix
}

func isStampKey(key string) bool {
	return strings.HasPrefix(key, prefix) && strings.HasSuffix(key, stampSuffix)
}

// tracked is a config whose changes roll a workload.
type tracked struct {
	config
	// listed says that an annotation names it, and required that the pod cannot start without it.
	listed, required bool
}

func asksForTriggers(annotations map[string]string) bool {
	return annotations[annotationSecrets]+annotations[annotationConfigMaps]+annotations[annotationConfigMapsLower] != "" || isAuto(annotations)
}

func isAuto(annotations map[string]string) bool {
	return strings.EqualFold(annotations[annotationAuto], "true")
}

// trackedBy returns what a workload with these annotations and this pod tracks, in a fixed order.
func trackedBy(annotations map[string]string, pod *corev1.PodSpec) []tracked {
	if !asksForTriggers(annotations) {
		return nil
	}
	used, all := usedBy(pod), map[config]tracked{}
	if isAuto(annotations) {
		for c, required := range used {
			all[c] = tracked{config: c, required: required}
		}
	}
	for key, kind := range map[string]configKind{annotationSecrets: kindSecret, annotationConfigMaps: kindConfigMap, annotationConfigMapsLower: kindConfigMap} {
		for _, name := range strings.Fields(strings.ReplaceAll(annotations[key], ",", " ")) {
			c := config{kind, name}
			all[c] = tracked{config: c, listed: true, required: used[c]}
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b tracked) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
}

// uses maps each config that a pod refers to, to whether any reference is not optional.
type uses map[config]bool

func (u uses) add(kind configKind, name string, optional *bool) {
	u[config{kind, name}] = u[config{kind, name}] || !ptr.Deref(optional, false)
}

func usedBy(pod *corev1.PodSpec) uses {
	u := uses{}
	for _, volume := range pod.Volumes {
		if ref := volume.Secret; ref != nil {
			u.add(kindSecret, ref.SecretName, ref.Optional)
		}
		if ref := volume.ConfigMap; ref != nil {
			u.add(kindConfigMap, ref.Name, ref.Optional)
		}
		for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if ref := source.Secret; ref != nil {
				u.add(kindSecret, ref.Name, ref.Optional)
			}
			if ref := source.ConfigMap; ref != nil {
				u.add(kindConfigMap, ref.Name, ref.Optional)
			}
		}
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		u.addEnvironment(container)
	}
	return u
}

func (u uses) addEnvironment(container corev1.Container) {
	for _, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if ref := from.SecretKeyRef; ref != nil {
			u.add(kindSecret, ref.Name, ref.Optional)
		}
		if ref := from.ConfigMapKeyRef; ref != nil {
			u.add(kindConfigMap, ref.Name, ref.Optional)
		}
	}
	for _, from := range container.EnvFrom {
		if ref := from.SecretRef; ref != nil {
			u.add(kindSecret, ref.Name, ref.Optional)
		}
		if ref := from.ConfigMapRef; ref != nil {
			u.add(kindConfigMap, ref.Name, ref.Optional)
		}
	}
}
