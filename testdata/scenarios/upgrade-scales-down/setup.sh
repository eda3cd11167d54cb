. ../_shared/ledger.sh
ledger --set whenScaled=Delete,replicas=3
