apiVersion: apps/v1
kind: Deployment
metadata:
  name: flotilla-agent
  namespace: {{ .Release.Namespace }}
  labels:
    app.kubernetes.io/name: flotilla-agent
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: flotilla-agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flotilla-agent
    spec:
      serviceAccountName: flotilla-agent
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: agent
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args:
            - --namespace={{ .Release.Namespace }}
            - --probe-address=:8081
            - --metrics-address=:8082
            - --triggers-only={{ .Values.triggersOnly }}
            - --trigger-quiet-period={{ .Values.triggers.quietPeriod }}
            - --trigger-max-delay={{ .Values.triggers.maxDelay }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: probes, containerPort: 8081}
            - {name: metrics, containerPort: 8082}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
