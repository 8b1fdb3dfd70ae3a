---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: helmrequests.app.alauda.io
spec:
  group: app.alauda.io
  names:
    kind: HelmRequest
    listKind: HelmRequestList
    plural: helmrequests
    shortNames:
    - hr
    - hrs
    singular: helmrequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.chart
      name: Chart
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.installToAllClusters
      name: AllCluster
      type: boolean
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress
      name: Clusters
      type: string
    - jsonPath: .status.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: HelmRequest asks for one Helm release on one or many clusters.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which chart to run, with which values, and where.
            properties:
              chart:
                description: Chart is <repository>/<chart>, where the repository is
                  a ChartRepo. It is ignored when source is set.
                maxLength: 512
                type: string
              clusterName:
                description: ClusterName is the FleetCluster to install on. Empty
                  means the hub's own cluster, "global".
                maxLength: 253
                pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                type: string
              crds:
                description: 'CRDs says what happens to the chart''s crds/ folder:
                  Create (the default), Upgrade or Skip.'
                enum:
                - Create
                - Upgrade
                - Skip
                type: string
              createNamespace:
                description: CreateNamespace creates the namespace where it is missing.
                  The default is true.
                type: boolean
              dependencies:
                description: Dependencies names HelmRequests in this namespace that
                  must be synced before this one changes.
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 256
                type: array
              installToAllClusters:
                description: |-
                  InstallToAllClusters installs on every FleetCluster that is not namedOnly, those that join later
                  included. It overrides clusterName.
                type: boolean
              namespace:
                description: Namespace is where the release lives on each cluster.
                  It defaults to the request's namespace and is immutable.
                maxLength: 63
                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                type: string
              patches:
                description: Patches change the rendered objects, as Kustomize's patches
                  do. Hooks are not patched.
                items:
                  description: Patch changes rendered objects before they are applied.
                  properties:
                    patch:
                      description: Patch is a strategic merge patch or a JSON patch,
                        in YAML or JSON.
                      minLength: 1
                      type: string
                    target:
                      description: Target selects the objects. A strategic merge patch
                        that names its object needs none.
                      properties:
                        annotationSelector:
                          description: AnnotationSelector is a selector of the same
                            form over annotations.
                          type: string
                        group:
                          description: Group is a regular expression for the API group.
                          type: string
                        kind:
                          description: Kind is a regular expression for the kind.
                          type: string
                        labelSelector:
                          description: LabelSelector is a selector over labels, as
                            for kubectl -l.
                          type: string
                        name:
                          description: Name is a regular expression for the name.
                          type: string
                        namespace:
                          description: Namespace is a regular expression for the namespace
                            that the chart wrote into the object.
                          type: string
                        version:
                          description: Version is a regular expression for the API
                            version.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                maxItems: 256
                type: array
              releaseName:
                description: ReleaseName is the Helm release's name. It defaults to
                  the request's name and is immutable.
                maxLength: 53
                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                type: string
              source:
                description: Source is the address of a chart that is in no ChartRepo.
                nullable: true
                properties:
                  http:
                    description: HTTP is a chart archive on a web server.
                    nullable: true
                    properties:
                      secretRef:
                        description: |-
                          SecretRef names a Secret in the request's namespace with username and password, or of type
                          kubernetes.io/dockerconfigjson. Its optional key ca.crt holds the server's CA.
                        type: string
                      url:
                        description: URL is the archive's http:// or https:// address.
                        maxLength: 4096
                        pattern: ^https?://.+
                        type: string
                    required:
                    - url
                    type: object
                  oci:
                    description: OCI is a chart in a registry.
                    nullable: true
                    properties:
                      plainHTTP:
                        description: PlainHTTP talks to the registry without TLS.
                        type: boolean
                      repo:
                        description: Repo is host/path of the chart, with or without
                          oci://. The tag is spec.version.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      secretRef:
                        description: |-
                          SecretRef names a Secret in the request's namespace with username and password, or of type
                          kubernetes.io/dockerconfigjson. Its optional key ca.crt holds the registry's CA.
                        type: string
                    required:
                    - repo
                    type: object
                type: object
              timeout:
                description: Timeout bounds each wait of an action, such as for one
                  hook. The default is 5m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration, such as 90s or 10m
                  rule: duration(self) > duration('0s')
              values:
                description: Values has the format and effect of a Helm values file.
                  It wins over valuesFrom.
                nullable: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: ValuesFrom lists ConfigMaps and Secrets in this namespace
                  that hold values. Later ones win.
                items:
                  description: ValuesFromSource is one key of a ConfigMap or Secret.
                  properties:
                    configMapKeyRef:
                      description: ConfigMapKeyRef takes the values from a ConfigMap.
                      properties:
                        key:
                          description: Key defaults to values.yaml.
                          maxLength: 253
                          type: string
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          description: Optional excuses a missing object or key, and
                            nothing else.
                          type: boolean
                      required:
                      - name
                      type: object
                    secretKeyRef:
                      description: SecretKeyRef takes the values from a Secret. They
                        are masked in notes and errors.
                      properties:
                        key:
                          description: Key defaults to values.yaml.
                          maxLength: 253
                          type: string
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          description: Optional excuses a missing object or key, and
                            nothing else.
                          type: boolean
                      required:
                      - name
                      type: object
                    targetPath:
                      description: TargetPath puts the key's content, as one string,
                        at this path, written as for helm --set.
                      maxLength: 1024
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of configMapKeyRef and secretKeyRef
                    rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
                maxItems: 256
                type: array
              version:
                description: |-
                  Version is an exact version or a range. A range follows its repository. Empty means the newest
                  stable version when first resolved. For an OCI source it may also be a tag or a digest.
                maxLength: 256
                type: string
            type: object
            x-kubernetes-validations:
            - message: set chart to <repository>/<chart>, or set source.http or source.oci
              rule: 'has(self.source) && (has(self.source.http) || has(self.source.oci))
                || (has(self.chart) ? self.chart : "").matches(''^[^/]+/.+$'')'
            - message: 'namespace is immutable: create a new HelmRequest for the new
                namespace'
              rule: '(has(self.__namespace__) ? self.__namespace__ : "") == (has(oldSelf.__namespace__)
                ? oldSelf.__namespace__ : "")'
            - message: 'this edit would move the release to the hub''s own cluster:
                name its targets, or set clusterName to global if that is what you
                mean'
              rule: '(has(self.installToAllClusters) && self.installToAllClusters)
                || (has(self.clusterName) ? self.clusterName : "") != "" || !(has(oldSelf.installToAllClusters)
                && oldSelf.installToAllClusters) && (has(oldSelf.clusterName) ? oldSelf.clusterName
                : "") in ["", ''global'']'
          status:
            description: Status says how far each cluster has come.
            properties:
              chart:
                description: Chart is the archive that the request resolved to. Clusters
                  that join later get the same bytes.
                properties:
                  digest:
                    description: Digest is the archive's SHA-256, in hex.
                    pattern: ^[0-9a-f]{64}$
                    type: string
                  key:
                    description: Key is a hash of what was asked for. The chart is
                      resolved again when that changes.
                    type: string
                  name:
                    description: Name is the chart's name.
                    type: string
                  version:
                    description: Version is the chart's version.
                    type: string
                required:
                - digest
                - key
                - name
                - version
                type: object
              clusters:
                description: Clusters groups the clusters by state and cause. Long
                  lists are cut short.
                items:
                  description: ClusterGroup is a set of clusters that stand at the
                    same point for the same cause.
                  properties:
                    count:
                      description: Count is the number of clusters in the group.
                      format: int32
                      type: integer
                    message:
                      description: Message is the cause, or a warning for synced clusters.
                      type: string
                    names:
                      description: Names lists the first of them.
                      items:
                        type: string
                      maxItems: 50
                      type: array
                    state:
                      description: State is Synced, Pending, Waiting, Failed, Offline,
                        Uninstalling or LeftBehind.
                      type: string
                    version:
                      description: Version is the chart version that these clusters
                        were given.
                      type: string
                  required:
                  - count
                  - state
                  type: object
                maxItems: 20
                type: array
              conditions:
                description: Conditions are Ready, Reconciling, Stalled and Initialized.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              counts:
                description: Counts sums up the clusters.
                properties:
                  failed:
                    description: Failed is how many could not apply them.
                    format: int32
                    type: integer
                  offline:
                    description: Offline is how many the hub does not hear from.
                    format: int32
                    type: integer
                  synced:
                    description: Synced is how many run the current chart and values.
                    format: int32
                    type: integer
                  targeted:
                    description: Targeted is how many clusters should run the release.
                    format: int32
                    type: integer
                required:
                - failed
                - offline
                - synced
                - targeted
                type: object
              lastSpecHash:
                description: LastSpecHash is an opaque hash of the spec that was last
                  synced everywhere.
                type: string
              notes:
                description: Notes is the chart's rendered NOTES.txt from one synced
                  cluster.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that the rest of
                  the status is about.
                format: int64
                type: integer
              phase:
                description: Phase is Synced when every cluster is, PartialSynced
                  when some are, and otherwise Failed or Pending.
                type: string
              progress:
                description: Progress is synced/targeted, for display.
                type: string
              reason:
                description: Reason says what keeps the request from being Synced.
                type: string
              revisionHash:
                description: RevisionHash identifies the current chart, values and
                  options. It is empty while they cannot be worked out.
                type: string
              syncedClusters:
                description: SyncedClusters names the clusters that run the current
                  chart and values.
                items:
                  type: string
                type: array
              version:
                description: Version is the chart version in use.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'spec.releaseName is immutable: create a new HelmRequest for the
            new name'
          rule: '((has(self.spec.releaseName) ? self.spec.releaseName : "") == ""
            ? self.metadata.name : self.spec.releaseName) == ((has(oldSelf.spec.releaseName)
            ? oldSelf.spec.releaseName : "") == "" ? oldSelf.metadata.name : oldSelf.spec.releaseName)'
        - message: 'Helm limits release names to 53 characters: shorten metadata.name
            or set spec.releaseName'
          rule: '(has(self.spec.releaseName) ? self.spec.releaseName : "") != "" ||
            size(self.metadata.name) <= 53'
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.chart
      name: Chart
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .spec.installToAllClusters
      name: AllCluster
      type: boolean
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress
      name: Clusters
      type: string
    - jsonPath: .status.reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HelmRequest asks for one Helm release on one or many clusters.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which chart to run, with which values, and where.
            properties:
              chart:
                description: Chart is <repository>/<chart>, where the repository is
                  a ChartRepo. It is ignored when source is set.
                maxLength: 512
                type: string
              clusterName:
                description: ClusterName is the FleetCluster to install on. Empty
                  means the hub's own cluster, "global".
                maxLength: 253
                pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                type: string
              crds:
                description: 'CRDs says what happens to the chart''s crds/ folder:
                  Create (the default), Upgrade or Skip.'
                enum:
                - Create
                - Upgrade
                - Skip
                type: string
              createNamespace:
                description: CreateNamespace creates the namespace where it is missing.
                  The default is true.
                type: boolean
              dependencies:
                description: Dependencies names HelmRequests in this namespace that
                  must be synced before this one changes.
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 256
                type: array
              installToAllClusters:
                description: |-
                  InstallToAllClusters installs on every FleetCluster that is not namedOnly, those that join later
                  included. It overrides clusterName.
                type: boolean
              namespace:
                description: Namespace is where the release lives on each cluster.
                  It defaults to the request's namespace and is immutable.
                maxLength: 63
                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                type: string
              patches:
                description: Patches change the rendered objects, as Kustomize's patches
                  do. Hooks are not patched.
                items:
                  description: Patch changes rendered objects before they are applied.
                  properties:
                    patch:
                      description: Patch is a strategic merge patch or a JSON patch,
                        in YAML or JSON.
                      minLength: 1
                      type: string
                    target:
                      description: Target selects the objects. A strategic merge patch
                        that names its object needs none.
                      properties:
                        annotationSelector:
                          description: AnnotationSelector is a selector of the same
                            form over annotations.
                          type: string
                        group:
                          description: Group is a regular expression for the API group.
                          type: string
                        kind:
                          description: Kind is a regular expression for the kind.
                          type: string
                        labelSelector:
                          description: LabelSelector is a selector over labels, as
                            for kubectl -l.
                          type: string
                        name:
                          description: Name is a regular expression for the name.
                          type: string
                        namespace:
                          description: Namespace is a regular expression for the namespace
                            that the chart wrote into the object.
                          type: string
                        version:
                          description: Version is a regular expression for the API
                            version.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                maxItems: 256
                type: array
              releaseName:
                description: ReleaseName is the Helm release's name. It defaults to
                  the request's name and is immutable.
                maxLength: 53
                pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                type: string
              source:
                description: Source is the address of a chart that is in no ChartRepo.
                nullable: true
                properties:
                  http:
                    description: HTTP is a chart archive on a web server.
                    nullable: true
                    properties:
                      secretRef:
                        description: |-
                          SecretRef names a Secret in the request's namespace with username and password, or of type
                          kubernetes.io/dockerconfigjson. Its optional key ca.crt holds the server's CA.
                        type: string
                      url:
                        description: URL is the archive's http:// or https:// address.
                        maxLength: 4096
                        pattern: ^https?://.+
                        type: string
                    required:
                    - url
                    type: object
                  oci:
                    description: OCI is a chart in a registry.
                    nullable: true
                    properties:
                      plainHTTP:
                        description: PlainHTTP talks to the registry without TLS.
                        type: boolean
                      repo:
                        description: Repo is host/path of the chart, with or without
                          oci://. The tag is spec.version.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      secretRef:
                        description: |-
                          SecretRef names a Secret in the request's namespace with username and password, or of type
                          kubernetes.io/dockerconfigjson. Its optional key ca.crt holds the registry's CA.
                        type: string
                    required:
                    - repo
                    type: object
                type: object
              timeout:
                description: Timeout bounds each wait of an action, such as for one
                  hook. The default is 5m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration, such as 90s or 10m
                  rule: duration(self) > duration('0s')
              values:
                description: Values has the format and effect of a Helm values file.
                  It wins over valuesFrom.
                nullable: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: ValuesFrom lists ConfigMaps and Secrets in this namespace
                  that hold values. Later ones win.
                items:
                  description: ValuesFromSource is one key of a ConfigMap or Secret.
                  properties:
                    configMapKeyRef:
                      description: ConfigMapKeyRef takes the values from a ConfigMap.
                      properties:
                        key:
                          description: Key defaults to values.yaml.
                          maxLength: 253
                          type: string
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          description: Optional excuses a missing object or key, and
                            nothing else.
                          type: boolean
                      required:
                      - name
                      type: object
                    secretKeyRef:
                      description: SecretKeyRef takes the values from a Secret. They
                        are masked in notes and errors.
                      properties:
                        key:
                          description: Key defaults to values.yaml.
                          maxLength: 253
                          type: string
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          description: Optional excuses a missing object or key, and
                            nothing else.
                          type: boolean
                      required:
                      - name
                      type: object
                    targetPath:
                      description: TargetPath puts the key's content, as one string,
                        at this path, written as for helm --set.
                      maxLength: 1024
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of configMapKeyRef and secretKeyRef
                    rule: has(self.configMapKeyRef) != has(self.secretKeyRef)
                maxItems: 256
                type: array
              version:
                description: |-
                  Version is an exact version or a range. A range follows its repository. Empty means the newest
                  stable version when first resolved. For an OCI source it may also be a tag or a digest.
                maxLength: 256
                type: string
            type: object
            x-kubernetes-validations:
            - message: set chart to <repository>/<chart>, or set source.http or source.oci
              rule: 'has(self.source) && (has(self.source.http) || has(self.source.oci))
                || (has(self.chart) ? self.chart : "").matches(''^[^/]+/.+$'')'
            - message: 'namespace is immutable: create a new HelmRequest for the new
                namespace'
              rule: '(has(self.__namespace__) ? self.__namespace__ : "") == (has(oldSelf.__namespace__)
                ? oldSelf.__namespace__ : "")'
            - message: 'this edit would move the release to the hub''s own cluster:
                name its targets, or set clusterName to global if that is what you
                mean'
              rule: '(has(self.installToAllClusters) && self.installToAllClusters)
                || (has(self.clusterName) ? self.clusterName : "") != "" || !(has(oldSelf.installToAllClusters)
                && oldSelf.installToAllClusters) && (has(oldSelf.clusterName) ? oldSelf.clusterName
                : "") in ["", ''global'']'
          status:
            description: Status says how far each cluster has come.
            properties:
              chart:
                description: Chart is the archive that the request resolved to. Clusters
                  that join later get the same bytes.
                properties:
                  digest:
                    description: Digest is the archive's SHA-256, in hex.
                    pattern: ^[0-9a-f]{64}$
                    type: string
                  key:
                    description: Key is a hash of what was asked for. The chart is
                      resolved again when that changes.
                    type: string
                  name:
                    description: Name is the chart's name.
                    type: string
                  version:
                    description: Version is the chart's version.
                    type: string
                required:
                - digest
                - key
                - name
                - version
                type: object
              clusters:
                description: Clusters groups the clusters by state and cause. Long
                  lists are cut short.
                items:
                  description: ClusterGroup is a set of clusters that stand at the
                    same point for the same cause.
                  properties:
                    count:
                      description: Count is the number of clusters in the group.
                      format: int32
                      type: integer
                    message:
                      description: Message is the cause, or a warning for synced clusters.
                      type: string
                    names:
                      description: Names lists the first of them.
                      items:
                        type: string
                      maxItems: 50
                      type: array
                    state:
                      description: State is Synced, Pending, Waiting, Failed, Offline,
                        Uninstalling or LeftBehind.
                      type: string
                    version:
                      description: Version is the chart version that these clusters
                        were given.
                      type: string
                  required:
                  - count
                  - state
                  type: object
                maxItems: 20
                type: array
              conditions:
                description: Conditions are Ready, Reconciling, Stalled and Initialized.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              counts:
                description: Counts sums up the clusters.
                properties:
                  failed:
                    description: Failed is how many could not apply them.
                    format: int32
                    type: integer
                  offline:
                    description: Offline is how many the hub does not hear from.
                    format: int32
                    type: integer
                  synced:
                    description: Synced is how many run the current chart and values.
                    format: int32
                    type: integer
                  targeted:
                    description: Targeted is how many clusters should run the release.
                    format: int32
                    type: integer
                required:
                - failed
                - offline
                - synced
                - targeted
                type: object
              lastSpecHash:
                description: LastSpecHash is an opaque hash of the spec that was last
                  synced everywhere.
                type: string
              notes:
                description: Notes is the chart's rendered NOTES.txt from one synced
                  cluster.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that the rest of
                  the status is about.
                format: int64
                type: integer
              phase:
                description: Phase is Synced when every cluster is, PartialSynced
                  when some are, and otherwise Failed or Pending.
                type: string
              progress:
                description: Progress is synced/targeted, for display.
                type: string
              reason:
                description: Reason says what keeps the request from being Synced.
                type: string
              revisionHash:
                description: RevisionHash identifies the current chart, values and
                  options. It is empty while they cannot be worked out.
                type: string
              syncedClusters:
                description: SyncedClusters names the clusters that run the current
                  chart and values.
                items:
                  type: string
                type: array
              version:
                description: Version is the chart version in use.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'spec.releaseName is immutable: create a new HelmRequest for the
            new name'
          rule: '((has(self.spec.releaseName) ? self.spec.releaseName : "") == ""
            ? self.metadata.name : self.spec.releaseName) == ((has(oldSelf.spec.releaseName)
            ? oldSelf.spec.releaseName : "") == "" ? oldSelf.metadata.name : oldSelf.spec.releaseName)'
        - message: 'Helm limits release names to 53 characters: shorten metadata.name
            or set spec.releaseName'
          rule: '(has(self.spec.releaseName) ? self.spec.releaseName : "") != "" ||
            size(self.metadata.name) <= 53'
    served: true
    storage: false
    subresources:
      status: {}
