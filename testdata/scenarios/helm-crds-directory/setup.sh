helm install relay other-chart -n mail --create-namespace
kubectl create namespace edge
helm install gateway chart -n edge

kubectl create namespace shop
kubectl create -f - <<YAML
{apiVersion: gateway.example.com/v1, kind: Route, metadata: {name: checkout, namespace: shop}}
YAML
kubectl -n edge rollout status deployment/gateway --timeout=3m
kubectl -n edge rollout status deployment/limiter --timeout=3m
kubectl -n mail rollout status deployment/relay --timeout=3m
