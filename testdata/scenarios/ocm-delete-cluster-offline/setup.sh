CLEANUP=on AVAILABLE=Unknown
. ../_shared/cluster-cleanup.sh
