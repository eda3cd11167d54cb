# ref KUBECTL-GET-ARGS: the fields of an owner reference to that object.
ref() { kubectl get "$@" -o jsonpath='apiVersion: {.apiVersion}, kind: {.kind}, name: {.metadata.name}, uid: {.metadata.uid}'; }

helm install cache-operator ../_shared/cache-operator -n operators --create-namespace
testcluster operator operators/cache-operator cache.example.com/v1/caches cache.example.com/drain
helm install shop chart -n shop --create-namespace
helm install blog chart -n blog --create-namespace
kubectl -n shop patch cache sessions --field-manager=cache-operator --type=merge -p 'metadata: {finalizers: [cache.example.com/drain]}'
kubectl -n blog patch cache sessions --field-manager=cache-operator --type=merge -p 'metadata: {finalizers: [cache.example.com/drain]}'

kubectl create --field-manager=cache-operator -f - <<YAML
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sessions-server
  namespace: shop
  ownerReferences: [{$(ref -n shop cache sessions), controller: true, blockOwnerDeletion: true}]
spec:
  selector: {matchLabels: {app: sessions-server}}
  template:
    metadata: {labels: {app: sessions-server}}
    spec:
      containers: [{name: main, image: example.com/cache:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sessions-server
  namespace: blog
  ownerReferences: [{$(ref -n blog cache sessions), controller: true, blockOwnerDeletion: true}]
spec:
  selector: {matchLabels: {app: sessions-server}}
  template:
    metadata: {labels: {app: sessions-server}}
    spec:
      containers: [{name: main, image: example.com/cache:1}]
YAML
kubectl -n shop rollout status deployment/sessions-server --timeout=3m
kubectl -n operators rollout status deployment/cache-operator --timeout=3m
