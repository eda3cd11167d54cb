helm install platform chart -n platform --create-namespace
helm install wiki wiki -n team
kubectl create namespace team-b
kubectl -n team create secret generic api-key
kubectl -n team-b create secret generic api-key

kubectl create -f - <<YAML
apiVersion: v1
kind: PersistentVolume
metadata: {name: archive}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  csi: {driver: disks.example.com, volumeHandle: archive}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: archive, namespace: team}
spec: {storageClassName: "", volumeName: archive, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
kubectl -n team wait --for=jsonpath='{.status.phase}'=Bound pvc --all --timeout=3m
kubectl -n team rollout status deployment/wiki --timeout=3m
