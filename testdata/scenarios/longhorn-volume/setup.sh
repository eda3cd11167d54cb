. ../_shared/operator.sh
custom_type longhorn.io v1beta2 volumes Volume
operator_deployment longhorn-system longhorn-manager longhorn.io
testcluster operator longhorn-system/longhorn-manager longhorn.io/v1beta2/volumes longhorn.io \
  delete,v1/persistentvolumes,,orders delete,v1/persistentvolumeclaims,shop,orders

kubectl create namespace shop
kubectl create -f - <<YAML
{apiVersion: longhorn.io/v1beta2, kind: Volume, metadata: {name: orders, namespace: longhorn-system, finalizers: [longhorn.io]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: orders}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  csi: {driver: driver.longhorn.io, volumeHandle: orders}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders, namespace: shop}
spec: {storageClassName: "", volumeName: orders, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
kubectl -n shop wait --for=jsonpath='{.status.phase}'=Bound pvc/orders --timeout=3m
