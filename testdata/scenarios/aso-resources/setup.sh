. ../_shared/aso.sh
install_operator 'resources.azure.com/*;storage.azure.com/*;managedidentity.azure.com/*'
operator_crd resourcegroups resources.azure.com ResourceGroup v1api20200601
operator_crd storageaccounts storage.azure.com StorageAccount v1api20230101
operator_crd userassignedidentities managedidentity.azure.com UserAssignedIdentity v1api20230131
serve resources.azure.com/v1api20200601/resourcegroups storage.azure.com/v1api20230101/storageaccounts \
  managedidentity.azure.com/v1api20230131/userassignedidentities

helm install shop chart -n shop --create-namespace
claim shop resourcegroup/shop resourceGroups/shop
claim shop userassignedidentity/checkout resourceGroups/identities/providers/Microsoft.ManagedIdentity/userAssignedIdentities/checkout

# Added by hand to the release's group. The operator turns spec.owner into an owner reference.
# Its own policy cannot save it: Azure deletes a group with all that is in it.
kubectl create -f - <<YAML
apiVersion: storage.azure.com/v1api20230101
kind: StorageAccount
metadata:
  name: invoices
  namespace: shop
  annotations: {serviceoperator.azure.com/reconcile-policy: detach-on-delete}
  ownerReferences:
    - {apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, name: shop, uid: $(kubectl -n shop get resourcegroup shop -o jsonpath='{.metadata.uid}')}
spec: {owner: {name: shop}}
---
{apiVersion: resources.azure.com/v1api20200601, kind: ResourceGroup, metadata: {name: shop-archive, namespace: shop}, spec: {location: westeurope}}
YAML
claim shop storageaccount/invoices resourceGroups/shop/providers/Microsoft.Storage/storageAccounts/invoices
claim shop resourcegroup/shop-archive resourceGroups/shop-archive
