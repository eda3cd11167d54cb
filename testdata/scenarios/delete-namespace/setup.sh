kubectl create namespace team
kubectl create namespace team-b
kubectl -n team create deployment web --image=example.com/web:1
kubectl -n team create service clusterip web --tcp=80
kubectl -n team-b create configmap settings
for class in standard retain; do
  kubectl -n team create -f - <<YAML
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: on-$class}
spec: {storageClassName: $class, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
done
kubectl -n team wait --for=jsonpath='{.status.phase}'=Bound pvc --all --timeout=3m
