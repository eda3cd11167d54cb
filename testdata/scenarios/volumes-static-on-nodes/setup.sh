kubectl create -f - <<YAML
apiVersion: v1
kind: PersistentVolume
metadata: {name: fast-disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Delete
  local: {path: /mnt/example-disks/fast}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-b]}]}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: spare-disk}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Delete
  local: {path: /mnt/example-disks/spare}
  nodeAffinity:
    required:
      nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-b]}]}]
YAML

helm install ledger chart -n ledger --create-namespace
kubectl -n ledger rollout status deployment/ledger --timeout=3m
kubectl -n ledger wait --for=jsonpath='{.status.phase}'=Bound pvc --all --timeout=3m
