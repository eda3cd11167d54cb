kubectl create namespace books
helm install ledger chart -n books
kubectl -n books create configmap ledger-lock
kubectl -n books create job ledger-export --image=example.com/export:1
kubectl -n books wait --for=condition=Complete job/ledger-export --timeout=3m
kubectl -n books rollout status deployment/ledger --timeout=3m
