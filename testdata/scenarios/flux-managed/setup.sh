kubectl create -f ../_shared/flux.yaml
testcluster await-crds

# With a target namespace and no release name, Flux names the release TARGET-NAME.
helm install shop-storefront ../_shared/storefront -n shop --create-namespace --set origin.name=storefront,origin.namespace=flux-system
kubectl create -f - <<YAML
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: storefront, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
spec: {interval: 10m, targetNamespace: shop, storageNamespace: shop, chartRef: {kind: OCIRepository, name: storefront}}
status:
  storageNamespace: shop
  history: [{name: shop-storefront, namespace: shop, version: 1, status: deployed}]
---
# Named like the release, but it stands for another one.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop-storefront, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
spec: {interval: 10m, releaseName: preview, targetNamespace: previews, suspend: true, chartRef: {kind: OCIRepository, name: storefront}}
YAML
kubectl -n shop wait --for=jsonpath='{.status.phase}'=Bound pvc/uploads --timeout=3m
