. ../_shared/ledger.sh
ledger --set archive=true,replicas=1
