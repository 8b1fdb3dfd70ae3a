apiVersion: app.alauda.io/v1beta1
kind: ChartRepo
metadata:
  name: examples
  namespace: captain
spec:
  type: Local
