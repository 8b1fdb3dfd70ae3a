package suite

import (
	"fmt"
	"maps"
	"testing"

	"flotilla.dev/shared/chartarchive"
)

type files map[string]string

func chartFiles(name, version string, content files) files {
	all := files{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", name, version)}
	maps.Copy(all, content)
	return all
}

func pack(t testing.TB, name, version string, content files) []byte {
	t.Helper()
	raw := chartarchive.Files{}
	for path, text := range chartFiles(name, version, content) {
		raw[path] = []byte(text)
	}
	archive, err := chartarchive.Pack(name, raw)
	must(t, err)
	return archive
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// noteChart installs a ConfigMap, named after the release, that tells its message and its chart's version.
var noteChart = files{
	"values.yaml":         "message: default\n",
	"templates/NOTES.txt": "It says {{ .Values.message }}.",
	"templates/note.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  message: {{ .Values.message | quote }}
  version: {{ .Chart.Version | quote }}
`,
}

// webChart adds a Deployment of the same name.
var webChart = noteChart.with(files{"templates/deployment.yaml": `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  annotations: {{ .Values.annotations | default dict | toJson }}
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      {{- if .Values.random }}
      annotations: {nonce: x{{ randAlphaNum 8 }}}
      {{- end }}
    spec:
      containers:
        - name: web
          image: {{ .Values.image | default "web:1" }}
`})

// hookJob returns a hook whose image, and so whose fate, the value hookImage decides.
func hookJob(events string) files {
	return files{"templates/hook.yaml": `apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-hook
  annotations:
    helm.sh/hook: ` + events + `
    {{- with .Values.hookPolicy }}
    helm.sh/hook-delete-policy: {{ . }}
    {{- end }}
    braces: '{{ "{{ stay }}" }}'
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: hook
          image: {{ .Values.hookImage | default "hook:1" }}
`}
}

func configMapYAML(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}
