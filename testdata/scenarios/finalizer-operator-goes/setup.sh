# ref KUBECTL-GET-ARGS: the fields of an owner reference to that object.
ref() { kubectl get "$@" -o jsonpath='apiVersion: {.apiVersion}, kind: {.kind}, name: {.metadata.name}, uid: {.metadata.uid}'; }

helm install cache chart -n cache --create-namespace
helm install cache-dashboard dashboard -n tools --create-namespace
testcluster operator cache/cache-operator cache.example.com/v1/caches cache.example.com/drain
kubectl -n cache patch cache sessions --field-manager=cache-operator --type=merge -p 'metadata: {finalizers: [cache.example.com/drain]}'

kubectl create --field-manager=cache-operator -f - <<YAML
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sessions-server
  namespace: cache
  ownerReferences: [{$(ref -n cache cache sessions), controller: true, blockOwnerDeletion: true}]
spec:
  selector: {matchLabels: {app: sessions-server}}
  template:
    metadata: {labels: {app: sessions-server}}
    spec:
      containers: [{name: main, image: example.com/cache:1}]
YAML
kubectl -n cache rollout status deployment/sessions-server --timeout=3m
