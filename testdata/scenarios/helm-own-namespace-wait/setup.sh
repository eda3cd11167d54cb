kubectl create namespace tracker
kubectl create namespace tracker-staging
helm install tracker chart -n tracker --take-ownership
kubectl -n tracker create secret generic backup-target --from-literal=bucket=nightly
kubectl -n tracker wait --for=jsonpath='{.status.phase}'=Bound --timeout=3m pvc/tracker-data
