image:
  repository: flotilla-agent
  # The default is the chart's appVersion.
  tag: ""

# How to reach the hub. `kubectl flotilla register` fills this in. Without a token the chart leaves
# the Secret flotilla-agent-join to someone else.
join:
  server: ""
  ca: ""
  namespace: ""
  token: ""

# Also create the release's namespace, for manifests that are applied without Helm.
createNamespace: false

# More flags for flotilla-agent.
extraArgs: []

resources:
  requests:
    cpu: 50m
    memory: 128Mi
