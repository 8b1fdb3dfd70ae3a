apiVersion: apps/v1
kind: Deployment
metadata:
  name: flotilla-hub
  namespace: {{ .Release.Namespace }}
  labels:
    app.kubernetes.io/name: flotilla-hub
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: flotilla-hub
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flotilla-hub
    spec:
      serviceAccountName: flotilla-hub
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hub
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args:
            - --namespace={{ .Release.Namespace }}
            - --probe-address=:8081
            - --metrics-address=:8082
            - --chartrepo-namespace={{ .Values.namespace }}
            - --global-named-only={{ .Values.globalCluster.namedOnly }}
            - --repo-url={{ .Values.repositoryURL | default (printf "http://flotilla-hub.%s.svc:8080" .Release.Namespace) }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: repositories, containerPort: 8080}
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
          volumeMounts:
            - {name: checkouts, mountPath: /tmp}
      volumes:
        - name: checkouts
          emptyDir:
            sizeLimit: 4Gi
