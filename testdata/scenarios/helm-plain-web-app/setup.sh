kubectl create namespace shop
helm install web chart -n shop
helm upgrade web chart -n shop --set greeting=welcome
kubectl -n shop delete configmap web-banner

helm install web-canary chart -n shop
helm install web chart -n staging --create-namespace
kubectl -n shop create configmap web-runbook --from-literal=page=on-call
kubectl -n shop rollout status deployment/web --timeout=3m
kubectl -n shop rollout status deployment/web-canary --timeout=3m
kubectl -n staging rollout status deployment/web --timeout=3m
