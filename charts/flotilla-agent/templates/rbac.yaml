apiVersion: v1
kind: ServiceAccount
metadata:
  name: flotilla-agent
  namespace: {{ .Release.Namespace }}
---
# A chart may hold any object, roles included.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: flotilla-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-admin
subjects:
  - kind: ServiceAccount
    name: flotilla-agent
    namespace: {{ .Release.Namespace }}
