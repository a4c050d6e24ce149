image:
  # The registry and tag that "make push" was given. All three images share them.
  registry: oharness.local
  tag: dev
imagePullSecrets: []

# One replica acts; the others wait for its lease.
replicas: 1
# With namespaces here, the operator gets Roles in them and no ClusterRole. It then serves no metrics, since checking a
# scraper's token takes a cluster-wide right.
watchNamespaces: []
# How many Harnesses move to a new image tag at a time.
maxConcurrentRollouts: 5
# Give no pod a user, group or fsGroup, for a platform that assigns them, such as OpenShift. Elsewhere, leave it off.
platformUserIDs: false
# Every replica takes the webhooks of HarnessTriggers, on port 9292 of the Service RELEASE-operator-hooks.
hooks:
  enabled: true
resources:
  requests: {cpu: 20m, memory: 128Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []

# Install the CRDs, and the roles that let admin, edit and view use them. The CRDs outlive the release, since deleting
# them would delete every Harness. Set this to false in all but one release of a cluster.
clusterResources: true

gateway:
  enabled: false
  # A Secret with the key apiKey and, optionally, baseURL.
  composioSecret: composio
  # Globs of the ServiceAccounts that may use the gateway, such as system:serviceaccount:agents:*. Required.
  allowSubjects: []
  # Keeps clusters apart in one Composio project.
  realm: ""
  # More than one needs memory.enabled: false.
  replicas: 1
  memory:
    enabled: true
    size: 1Gi
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 256Mi}
