. ../_shared/operator.sh
custom_type ceph.rook.io v1 cephclusters CephCluster
operator_deployment rook-ceph rook-ceph-operator ceph.rook.io
testcluster operator rook-ceph/rook-ceph-operator ceph.rook.io/v1/cephclusters cephcluster.ceph.rook.io await,v1/persistentvolumes,,orders
helm install ceph chart -n rook-ceph
kubectl -n rook-ceph patch cephcluster rook-ceph --field-manager=rook --type=merge -p 'metadata: {finalizers: [cephcluster.ceph.rook.io]}'

kubectl create namespace shop
kubectl create -f - <<YAML
apiVersion: v1
kind: PersistentVolume
metadata: {name: orders}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  csi: {driver: rook-ceph.rbd.csi.ceph.com, volumeHandle: 0001-0009-rook-ceph-0000000000000001-orders}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders, namespace: shop}
spec: {storageClassName: "", volumeName: orders, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
kubectl -n shop wait --for=jsonpath='{.status.phase}'=Bound pvc/orders --timeout=3m
