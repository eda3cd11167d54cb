# ref KUBECTL-GET-ARGS: the fields of an owner reference to that object.
ref() { kubectl get "$@" -o jsonpath='apiVersion: {.apiVersion}, kind: {.kind}, name: {.metadata.name}, uid: {.metadata.uid}'; }

# cache_server NAMESPACE NAME: the Deployment that the operator would make for a Cache.
cache_server() {
  kubectl create --field-manager=cache-operator -f - <<YAML
apiVersion: apps/v1
kind: Deployment
metadata:
  name: $2-server
  namespace: $1
  ownerReferences: [{$(ref -n "$1" cache "$2"), controller: true, blockOwnerDeletion: true}]
spec:
  selector: {matchLabels: {app: $2-server}}
  template:
    metadata: {labels: {app: $2-server}}
    spec:
      containers: [{name: main, image: example.com/cache:1}]
YAML
}
