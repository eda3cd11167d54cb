kubectl create namespace community
helm install forum chart-1 -n community
kubectl -n community wait --for=jsonpath='{.status.phase}'=Bound --timeout=3m pvc/forum-uploads
# Unlike uninstall, upgrade honours a live annotation.
kubectl -n community annotate secret forum-signing helm.sh/resource-policy=keep
helm upgrade forum chart-2 -n community

# Annotated for a release of the same name in another namespace.
kubectl -n community create secret generic forum-signing-copy
kubectl -n community annotate secret forum-signing-copy meta.helm.sh/release-name=forum meta.helm.sh/release-namespace=staging
kubectl -n community rollout status deployment/forum --timeout=3m
