kubectl create namespace office
helm install notes chart -n office
kubectl -n office wait --for=jsonpath='{.status.phase}'=Bound --timeout=3m pvc/notes-data
helm uninstall notes -n office --keep-history --wait
kubectl wait --for=delete pv --all --timeout=3m || test -z "$(kubectl get pv -o name)"

kubectl -n office create -f chart/templates/claim.yaml
kubectl -n office wait --for=jsonpath='{.status.phase}'=Bound --timeout=3m pvc/notes-data
