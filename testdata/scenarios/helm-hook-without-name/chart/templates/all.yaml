{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  generateName: farewell-
  annotations: {helm.sh/hook: pre-delete, helm.sh/hook-delete-policy: hook-succeeded}
