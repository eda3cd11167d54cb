apiVersion: v1
kind: Secret
metadata:
  name: leaky
  annotations:
    example.com/token: PLANTED-annotation
stringData:
  password: {{ .Values.password }}
data:
  token: {{ b64enc "PLANTED-data" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: leaky
data:
  url: postgres://app:PLANTED-configmap@db/app
  cleanup.sh: |
    export TOKEN=PLANTED-mounted-script
    kubectl delete configmap leaky-cache --token PLANTED-mounted-flag
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: leaky
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: leaky
spec:
  selector: {matchLabels: {app: leaky}}
  template:
    metadata:
      labels: {app: leaky}
    spec:
      containers:
        - name: postgres
          image: postgres:17
          command: [sh, -c, "PGPASSWORD=PLANTED-command exec postgres"]
          args: [--password=PLANTED-flag, --key, PLANTED-next-word, PLANTED-argument]
          env:
            - {name: POSTGRES_PASSWORD, value: PLANTED-environment}
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: leaky, key: token}}}
          livenessProbe:
            exec: {command: [check, PLANTED-probe]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: leaky}}
