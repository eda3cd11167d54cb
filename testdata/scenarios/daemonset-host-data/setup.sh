helm install shipper chart -n logging --create-namespace
kubectl create -f - <<YAML
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: scanner, namespace: logging}
spec:
  selector: {matchLabels: {app: scanner}}
  template:
    metadata: {labels: {app: scanner}}
    spec:
      volumes:
        - {name: state, hostPath: {path: /var/lib/example-scanner, type: DirectoryOrCreate}}
      containers:
        - name: main
          image: example.com/scanner:1
          volumeMounts:
            - {name: state, mountPath: /host/state}
YAML
kubectl -n logging rollout status daemonset --timeout=3m
