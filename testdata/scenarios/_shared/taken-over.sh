kubectl create namespace monitoring
helm install metrics ../_shared/metrics -n monitoring
helm install metrics-next ../_shared/metrics-next -n monitoring --take-ownership

# One object loses only its managed-by label; another is made again by hand, with no Helm metadata.
kubectl -n monitoring label configmap metrics-relabelled app.kubernetes.io/managed-by=kustomize --overwrite
kubectl -n monitoring delete secret metrics-token
kubectl -n monitoring create secret generic metrics-token --from-literal=value=rotated
kubectl -n monitoring rollout status deployment/metrics --timeout=3m
kubectl -n monitoring rollout status deployment/metrics-next --timeout=3m
