CLEANUP=on AVAILABLE=True
. ../_shared/cluster-cleanup.sh
