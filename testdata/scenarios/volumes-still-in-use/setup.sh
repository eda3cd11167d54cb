helm install files chart -n files --create-namespace
kubectl create namespace other

kubectl create -f - <<YAML
apiVersion: apps/v1
kind: Deployment
metadata: {name: indexer, namespace: files}
spec:
  selector: {matchLabels: {app: indexer}}
  template:
    metadata: {labels: {app: indexer}}
    spec:
      volumes: [{name: in, persistentVolumeClaim: {claimName: documents}}]
      containers:
        - name: main
          image: example.com/indexer:1
          volumeMounts:
            - {name: in, mountPath: /in}
---
apiVersion: batch/v1
kind: Job
metadata: {name: copy-once, namespace: files}
spec:
  template:
    spec:
      restartPolicy: Never
      volumes: [{name: in, persistentVolumeClaim: {claimName: exports}}]
      containers: [{name: main, image: example.com/copy:1, volumeMounts: [{name: in, mountPath: /in}]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: library, namespace: other}
spec: {storageClassName: "", volumeName: library, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: thumbnails, namespace: other}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML

kubectl -n other wait --for=create serviceaccount/default --timeout=3m
kubectl create -f - <<YAML
apiVersion: v1
kind: Pod
metadata: {name: viewer, namespace: other}
spec:
  volumes: [{name: in, persistentVolumeClaim: {claimName: thumbnails}}]
  containers: [{name: main, image: example.com/viewer:1, volumeMounts: [{name: in, mountPath: /in}]}]
YAML
kubectl -n files wait --for=condition=Complete job/copy-once --timeout=3m
kubectl -n files rollout status deployment/indexer --timeout=3m
kubectl -n files wait --for=jsonpath='{.status.phase}'=Bound pvc --all --timeout=3m
kubectl -n other wait --for=jsonpath='{.status.phase}'=Bound pvc --all --timeout=3m
