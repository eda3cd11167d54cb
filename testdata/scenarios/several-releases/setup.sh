helm install cache-operator ../_shared/cache-operator -n cache --create-namespace
testcluster await-crds
testcluster operator cache/cache-operator cache.example.com/v1/caches cache.example.com/drain
helm install sessions ../finalizer-operator-stays/chart -n cache
kubectl -n cache patch cache sessions --field-manager=cache-operator --type=merge -p 'metadata: {finalizers: [cache.example.com/drain]}'
kubectl -n cache create configmap settings
kubectl -n cache rollout status deployment/cache-operator --timeout=3m
