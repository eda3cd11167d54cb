CLEANUP=off AVAILABLE=True
. ../_shared/cluster-cleanup.sh
