. ../_shared/owners.sh

helm install cache-operator ../_shared/cache-operator -n operators --create-namespace
testcluster operator operators/cache-operator cache.example.com/v1/caches cache.example.com/drain
helm install shop chart -n shop --create-namespace
helm install blog chart -n blog --create-namespace
kubectl -n shop patch cache sessions --field-manager=cache-operator --type=merge -p 'metadata: {finalizers: [cache.example.com/drain]}'
kubectl -n blog patch cache sessions --field-manager=cache-operator --type=merge -p 'metadata: {finalizers: [cache.example.com/drain]}'

cache_server shop sessions
cache_server blog sessions
kubectl -n shop rollout status deployment/sessions-server --timeout=3m
kubectl -n operators rollout status deployment/cache-operator --timeout=3m
