. ../_shared/ledger.sh
ledger --set archive=true,replicas=1
if helm upgrade ledger ../_shared/ledger -n books --set replicas=1,broken=true; then exit 1; fi
