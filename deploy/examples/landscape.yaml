# Three root installations on two clusters. Nothing runs until the first is asked to:
#   kubectl annotate installation database landscaper.gardener.cloud/operation=reconcile
#
#   database (c1) ──► app (c2) ──► monitor (c1)
#        └───────────────────────────►┘
apiVersion: landscaper.gardener.cloud/v1alpha1
kind: Target
metadata:
  name: c1
spec:
  type: landscaper.gardener.cloud/kubernetes-cluster
---
apiVersion: landscaper.gardener.cloud/v1alpha1
kind: Target
metadata:
  name: frontend
spec:
  type: landscaper.gardener.cloud/kubernetes-cluster
  config:
    cluster: c2
---
apiVersion: landscaper.gardener.cloud/v1alpha1
kind: Installation
metadata:
  name: database
spec:
  imports:
    targets:
      - {name: cluster, target: c1}
  exports:
    data:
      - {name: address, dataRef: database-address}
      - {name: password, dataRef: database-password}
  blueprint:
    inline:
      filesystem:
        blueprint.yaml: |
          apiVersion: landscaper.gardener.cloud/v1alpha1
          kind: Blueprint
          imports:
            - {name: cluster, targetType: kubernetes-cluster}
          exports:
            - {name: address, schema: {type: string}}
            - {name: password, schema: {type: string}}
          deployExecutions:
            - {name: deploy, type: GoTemplate, file: deploy.yaml}
          exportExecutions:
            - name: export
              type: GoTemplate
              template: |
                exports:
                  address: {{ .deployitems.database.address }}
                  password: {{ .deployitems.database.password | b64dec | quote }}
        deploy.yaml: |
          {{- $password := .state.password | default (randAlphaNum 24) }}
          state:
            password: {{ quote $password }}
          deployItems:
            - name: database
              type: landscaper.gardener.cloud/kubernetes-manifest
              target: {import: cluster}
              config:
                apiVersion: manifest.deployer.landscaper.gardener.cloud/v1alpha2
                kind: ProviderConfiguration
                manifests:
                  - manifest: {apiVersion: v1, kind: Namespace, metadata: {name: database}}
                  - manifest:
                      apiVersion: v1
                      kind: Secret
                      metadata: {name: postgres, namespace: database}
                      stringData: {POSTGRES_PASSWORD: {{ quote $password }} }
                  - manifest:
                      apiVersion: v1
                      kind: Service
                      metadata: {name: postgres, namespace: database}
                      spec: {selector: {app: postgres}, ports: [{port: 5432}]}
                  - manifest:
                      apiVersion: apps/v1
                      kind: StatefulSet
                      metadata: {name: postgres, namespace: database}
                      spec:
                        selector: {matchLabels: {app: postgres}}
                        template:
                          metadata: {labels: {app: postgres}}
                          spec:
                            containers:
                              - {name: postgres, image: "postgres:17", envFrom: [{secretRef: {name: postgres}}]}
                exports:
                  exports:
                    - key: address
                      jsonPath: .spec.clusterIP
                      fromResource: {apiVersion: v1, kind: Service, name: postgres, namespace: database}
                    - key: password
                      jsonPath: .data.POSTGRES_PASSWORD
                      fromResource: {apiVersion: v1, kind: Secret, name: postgres, namespace: database}
---
apiVersion: landscaper.gardener.cloud/v1alpha1
kind: Installation
metadata:
  name: app
spec:
  imports:
    targets:
      - {name: cluster, target: frontend}
    data:
      - {name: address, dataRef: database-address}
      - {name: password, dataRef: database-password}
  importDataMappings:
    url: (( "postgres://postgres:" password "@" address ))
  exports:
    data:
      - {name: service, dataRef: app-service}
  blueprint:
    inline:
      filesystem:
        blueprint.yaml: |
          apiVersion: landscaper.gardener.cloud/v1alpha1
          kind: Blueprint
          imports:
            - {name: cluster, targetType: kubernetes-cluster}
            - {name: url, schema: {type: string}}
          exports:
            - {name: service, schema: {type: string}}
          subinstallations:
            - file: settings.yaml
            - file: web.yaml
          exportExecutions:
            - {name: export, type: GoTemplate, template: "exports: {service: web.app.svc}"}
        settings.yaml: |
          name: settings
          imports:
            targets: [{name: cluster, target: cluster}]
            data: [{name: url, dataRef: url}]
          exports:
            data: [{name: secret, dataRef: secret}]
          exportDataMappings:
            secret: settings
          blueprint:
            filesystem:
              blueprint.yaml: |
                kind: Blueprint
                imports:
                  - {name: cluster, targetType: kubernetes-cluster}
                  - {name: url, schema: {type: string}}
                deployExecutions:
                  - name: deploy
                    type: GoTemplate
                    template: |
                      deployItems:
                        - name: settings
                          type: landscaper.gardener.cloud/kubernetes-manifest
                          target: {import: cluster}
                          config:
                            manifests:
                              - manifest: {apiVersion: v1, kind: Namespace, metadata: {name: app}}
                              - manifest:
                                  apiVersion: v1
                                  kind: Secret
                                  metadata: {name: settings, namespace: app}
                                  stringData: {DATABASE_URL: {{ quote .imports.url }} }
        web.yaml: |
          name: web
          imports:
            targets: [{name: cluster, target: cluster}]
            data: [{name: secret, dataRef: secret}]
          blueprint:
            filesystem:
              blueprint.yaml: |
                kind: Blueprint
                imports:
                  - {name: cluster, targetType: kubernetes-cluster}
                  - {name: secret, schema: {type: string}}
                deployExecutions:
                  - name: deploy
                    type: GoTemplate
                    template: |
                      deployItems:
                        - name: web
                          type: landscaper.gardener.cloud/kubernetes-manifest
                          target: {import: cluster}
                          config:
                            manifests:
                              - manifest:
                                  apiVersion: apps/v1
                                  kind: Deployment
                                  metadata: {name: web, namespace: app, annotations: {trigger.k8s.io/auto: "true"}}
                                  spec:
                                    selector: {matchLabels: {app: web}}
                                    template:
                                      metadata: {labels: {app: web}}
                                      spec:
                                        containers:
                                          - {name: web, image: "nginx:1.29", envFrom: [{secretRef: {name: {{ .imports.secret }} }}]}
---
apiVersion: landscaper.gardener.cloud/v1alpha1
kind: Installation
metadata:
  name: monitor
spec:
  imports:
    targets:
      - {name: cluster, target: c1}
    data:
      - {name: database, dataRef: database-address}
      - {name: app, dataRef: app-service}
  blueprint:
    inline:
      filesystem:
        blueprint.yaml: |
          apiVersion: landscaper.gardener.cloud/v1alpha1
          kind: Blueprint
          imports:
            - {name: cluster, targetType: kubernetes-cluster}
            - {name: database, schema: {type: string}}
            - {name: app, schema: {type: string}}
          deployExecutions:
            - name: deploy
              type: GoTemplate
              template: |
                deployItems:
                  - name: probes
                    type: landscaper.gardener.cloud/kubernetes-manifest
                    target: {import: cluster}
                    config:
                      manifests:
                        - manifest:
                            apiVersion: v1
                            kind: ConfigMap
                            metadata: {name: probes, namespace: database}
                            data: {database: {{ quote .imports.database }}, app: {{ quote .imports.app }} }
