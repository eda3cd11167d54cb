kubectl create namespace sites
helm install blog chart -n sites
helm upgrade blog chart -n sites
helm install blog-drafts other-chart -n sites
kubectl -n sites rollout status deployment/blog --timeout=3m
