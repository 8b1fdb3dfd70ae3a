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

# Only roll workloads whose Secrets or ConfigMaps change: no hub, no Release CRD, and only the rights for that.
triggersOnly: false

triggers:
  # How long a workload's Secrets and ConfigMaps must stay unchanged before it rolls.
  quietPeriod: 2s
  # How long a rollout waits at most for that.
  maxDelay: 30s

# Also create the release's namespace, for manifests that are applied without Helm.
createNamespace: false

# More flags for flotilla-agent.
extraArgs: []

resources:
  requests:
    cpu: 50m
    memory: 128Mi
