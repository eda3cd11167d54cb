helm install media chart -n media --create-namespace
kubectl -n media wait --for=jsonpath='{.status.phase}'=Bound pvc --all --timeout=3m
