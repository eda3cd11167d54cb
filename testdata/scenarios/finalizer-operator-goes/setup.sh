. ../_shared/owners.sh

helm install cache chart -n cache --create-namespace
helm install cache-dashboard dashboard -n tools --create-namespace
testcluster operator cache/cache-operator cache.example.com/v1/caches cache.example.com/drain
kubectl -n cache patch cache sessions --field-manager=cache-operator --type=merge -p 'metadata: {finalizers: [cache.example.com/drain]}'

cache_server cache sessions
kubectl -n cache rollout status deployment/sessions-server --timeout=3m
