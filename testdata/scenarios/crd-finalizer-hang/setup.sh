. ../_shared/owners.sh

helm install cache-operator chart -n operators --create-namespace
testcluster await-crds
testcluster operator operators/cache-operator cache.example.com/v1/caches cache.example.com/drain
kubectl create namespace shop
kubectl create namespace blog
kubectl -n shop create configmap sessions

kubectl create -f - <<YAML
{apiVersion: cache.example.com/v1, kind: Cache, metadata: {name: sessions, namespace: shop}}
---
{apiVersion: cache.example.com/v1, kind: Cache, metadata: {name: pages, namespace: blog}}
YAML
kubectl -n shop patch cache sessions --field-manager=cache-operator --type=merge -p 'metadata: {finalizers: [cache.example.com/drain]}'

cache_server shop sessions
cache_server blog pages
kubectl -n shop rollout status deployment/sessions-server --timeout=3m
