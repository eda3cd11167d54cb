{{- if not (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "uploads") }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: thumbnails
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/resource-policy: keep}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
