. ../_shared/ledger.sh
ledger --set whenDeleted=Delete,replicas=3
ledger --set whenDeleted=Delete,replicas=2,receipt=true
kubectl -n books wait --for=delete pod/ledger-2 --timeout=3m
