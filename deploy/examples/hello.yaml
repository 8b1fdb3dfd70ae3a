apiVersion: v1
kind: Secret
metadata:
  name: hello
  namespace: default
stringData:
  greeting: Ahoy
---
apiVersion: app.alauda.io/v1
kind: HelmRequest
metadata:
  name: hello
  namespace: default
spec:
  chart: examples/hello
  namespace: hello
  installToAllClusters: true
  valuesFrom:
    - secretKeyRef: {name: hello, key: greeting}
      targetPath: greeting
