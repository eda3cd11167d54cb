kubectl create namespace other
kubectl create namespace odds
helm install odds chart -n odds --wait
kubectl -n odds create configmap elsewhere
kubectl -n odds scale statefulset store --replicas=1
kubectl -n odds wait --for=delete pod/store-1 --timeout=60s
kubectl -n odds patch statefulset store -p 'spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}'
kubectl -n odds create secret generic sh.helm.release.v1.odds.v2 --type=helm.sh/release.v1 --from-literal=release=broken
kubectl -n odds label secret sh.helm.release.v1.odds.v2 owner=helm name=odds version=2 status=deployed
