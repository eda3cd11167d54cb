. ../_shared/operator.sh
FLUX=kustomize.toolkit.fluxcd.io
custom_type $FLUX v1 kustomizations Kustomization
operator_deployment flux-system kustomize-controller $FLUX
testcluster operator flux-system/kustomize-controller $FLUX/v1/kustomizations finalizers.fluxcd.io delete,v1/configmaps,shop,pruned
helm install tenants chart -n flux-system
kubectl -n flux-system patch kustomization shop --field-manager=kustomize-controller --type=merge -p "
metadata: {finalizers: [finalizers.fluxcd.io]}
status: {inventory: {entries: [{id: shop_pruned__ConfigMap, v: v1}, {id: shop_spared__ConfigMap, v: v1}, {id: shop_moved__ConfigMap, v: v1}]}}"

kubectl create namespace shop
kubectl -n shop create --field-manager=kustomize-controller -f - <<YAML
{apiVersion: v1, kind: ConfigMap, metadata: {name: pruned, labels: {$FLUX/name: shop, $FLUX/namespace: flux-system}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: spared, labels: {$FLUX/name: shop, $FLUX/namespace: flux-system}, annotations: {$FLUX/prune: disabled}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: moved, labels: {$FLUX/name: platform, $FLUX/namespace: flux-system}}}
YAML
