helm install media chart -n media --create-namespace
kubectl create -f - <<YAML
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads-old, namespace: media}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads, namespace: default}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
kubectl -n media rollout status deployment/media --timeout=3m
kubectl -n media wait --for=jsonpath='{.status.phase}'=Bound pvc --all --timeout=3m

reclaim() { kubectl patch pv "$(kubectl -n media get pvc "$1" -o jsonpath='{.spec.volumeName}')" -p "spec: {persistentVolumeReclaimPolicy: $2}"; }
reclaim rescued Retain
reclaim exposed Delete
