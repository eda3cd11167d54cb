apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger}
spec:
  replicas: {{ .Values.replicas }}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: {{ .Values.whenDeleted }}, whenScaled: {{ .Values.whenScaled }}}
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      containers: [{name: ledger, image: example.com/ledger:1, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
{{- if .Values.archive }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: archive
  {{- if .Values.keepArchive }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
{{- if .Values.receipt }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: receipt, annotations: {helm.sh/resource-policy: keep}}
{{- end }}
{{- if .Values.broken }}
---
apiVersion: v1
kind: Service
metadata: {name: broken}
spec: {ports: [{port: 0}]}
{{- end }}
