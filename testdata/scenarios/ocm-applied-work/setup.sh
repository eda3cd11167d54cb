. ../_shared/operator.sh
OCM=open-cluster-management.io
custom_type work.$OCM v1 appliedmanifestworks AppliedManifestWork Cluster
operator_deployment open-cluster-management-agent klusterlet-agent work.$OCM
testcluster operator open-cluster-management-agent/klusterlet-agent work.$OCM/v1/appliedmanifestworks \
  cluster.$OCM/applied-manifest-work-cleanup remove,v1/configmaps,apps,own remove,v1/configmaps,apps,also-a-deployments

kubectl create namespace apps
kubectl -n apps create deployment reports --image=example.com/reports:1
for work in storefront ledger; do
  kubectl create -f - <<YAML
{apiVersion: work.$OCM/v1, kind: AppliedManifestWork, metadata: {name: hub-$work, finalizers: [cluster.$OCM/applied-manifest-work-cleanup]}}
YAML
done
storefront=$(owned_by appliedmanifestwork hub-storefront)
kubectl -n apps create --field-manager=work-agent -f - <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: own, ownerReferences: [$storefront]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: also-a-deployments, ownerReferences: [$storefront, $(owned_by -n apps deployment reports)]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: also-a-works, ownerReferences: [$storefront, $(owned_by appliedmanifestwork hub-ledger)]}}
YAML
