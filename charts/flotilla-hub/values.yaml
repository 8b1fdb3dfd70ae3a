image:
  repository: flotilla-hub
  # The default is the chart's appVersion.
  tag: ""

# The one namespace whose ChartRepos the hub reads. The hub creates it.
namespace: captain

# Where clients reach the repositories that the hub hosts, if you expose the Service flotilla-hub.
repositoryURL: ""

# The FleetCluster "global", which is the hub's own cluster.
globalCluster:
  # Keep it out of installToAllClusters.
  namedOnly: true

# More flags for flotilla-hub.
extraArgs: []

resources:
  requests:
    cpu: 100m
    memory: 128Mi

# Values of the flotilla-agent chart, for the hub's own cluster.
agent: {}
