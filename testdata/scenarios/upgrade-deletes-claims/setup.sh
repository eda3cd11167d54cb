. ../_shared/ledger.sh
ledger --set replicas=3
ledger --set replicas=2
kubectl -n books wait --for=delete pod/ledger-2 --timeout=3m
