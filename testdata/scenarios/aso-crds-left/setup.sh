. ../_shared/aso.sh
install_operator 'managedidentity.azure.com/*;authorization.azure.com/roleassignment'
operator_crd userassignedidentities managedidentity.azure.com UserAssignedIdentity v1api20230131
operator_crd roleassignments authorization.azure.com RoleAssignment v1api20220401
# Installed under an earlier pattern. The operator goes on serving it.
operator_crd resourcegroups resources.azure.com ResourceGroup v1api20200601
serve managedidentity.azure.com/v1api20230131/userassignedidentities

kubectl create namespace shop
kubectl create -f - <<YAML
{apiVersion: managedidentity.azure.com/v1api20230131, kind: UserAssignedIdentity, metadata: {name: checkout, namespace: shop}, spec: {location: westeurope}}
YAML
claim shop userassignedidentity/checkout resourceGroups/shop/providers/Microsoft.ManagedIdentity/userAssignedIdentities/checkout

# An azure.com group that belongs to the cluster's network plugin.
kubectl create -f - <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodenetworkconfigs.acn.azure.com}
spec:
  group: acn.azure.com
  scope: Namespaced
  names: {plural: nodenetworkconfigs, kind: NodeNetworkConfig}
  versions: [{name: v1alpha, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
YAML
testcluster await-crds
kubectl create -f - <<YAML
{apiVersion: acn.azure.com/v1alpha, kind: NodeNetworkConfig, metadata: {name: node-a, namespace: kube-system}}
YAML
