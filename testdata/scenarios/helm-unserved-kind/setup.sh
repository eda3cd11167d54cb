kubectl create -f probes.yaml
testcluster await-crds
kubectl create namespace catalog
helm install search chart -n catalog
kubectl create -f - <<YAML
{apiVersion: watch.example.com/v1, kind: Probe, metadata: {name: storefront, namespace: catalog}}
YAML

kubectl patch crd probes.watch.example.com --type=json -p '[{"op": "replace", "path": "/spec/versions/0/served", "value": false}]'
kubectl -n catalog rollout status deployment/search --timeout=3m
kubectl -n catalog wait --for=jsonpath='{.status.phase}'=Bound --timeout=3m pvc/search-index

# Helm caches discovery on disk; a stale cache would hide the change.
rm -rf "${KUBECACHEDIR:-$HOME/.kube/cache}"
