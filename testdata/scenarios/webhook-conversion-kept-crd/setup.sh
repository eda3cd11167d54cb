helm install topics chart -n topics --create-namespace
testcluster await-crds
kubectl create namespace shop
kubectl -n shop create configmap orders

kubectl create -f - <<YAML
{apiVersion: stream.example.com/v1, kind: Topic, metadata: {name: orders, namespace: shop}}
YAML
