kubectl create -f ../_shared/flux.yaml
testcluster await-crds
helm install shop-storefront ../_shared/storefront -n shop --create-namespace --set origin.name=storefront,origin.namespace=flux-system
kubectl -n shop create configmap notes
kubectl create -f - <<YAML
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: storefront, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
spec: {interval: 10m, targetNamespace: shop, storageNamespace: shop}
YAML
testcluster operator flux-system/helm-controller helm.toolkit.fluxcd.io/v2/helmreleases finalizers.fluxcd.io \
  delete,apps/v1/deployments,shop,storefront delete,v1/configmaps,shop,settings delete,v1/persistentvolumeclaims,shop,uploads 'delete,v1/secrets,shop,sh.helm.*'
kubectl -n shop wait --for=jsonpath='{.status.phase}'=Bound pvc/uploads --timeout=3m
