kubectl create namespace docs
helm install wiki chart -n docs
kubectl -n docs annotate secret wiki-removed-live helm.sh/resource-policy-

# Carries the annotation, but was never part of the release.
kubectl -n docs create configmap wiki-archive
kubectl -n docs annotate configmap wiki-archive helm.sh/resource-policy=keep
kubectl -n docs rollout status deployment/wiki --timeout=3m
kubectl -n docs wait --for=jsonpath='{.status.phase}'=Bound --timeout=3m pvc/wiki-pages
