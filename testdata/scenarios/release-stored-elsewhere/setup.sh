kubectl create -f ../_shared/flux.yaml
testcluster await-crds

# By default Flux installs into the target namespace but keeps the release record beside the HelmRelease.
helm install shop-storefront ../_shared/storefront -n shop --create-namespace --set origin.name=storefront,origin.namespace=flux-system
record=sh.helm.release.v1.shop-storefront.v1
kubectl -n shop get secret $record -o json |
  kubectl patch --local -f - --type=merge -o json -p '{"metadata": {"namespace": "flux-system", "uid": null, "resourceVersion": null}}' |
  kubectl create --field-manager=helm-controller -f -
kubectl -n shop delete secret $record
kubectl create -f - <<YAML
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: storefront, namespace: flux-system, finalizers: [finalizers.fluxcd.io]}
spec: {interval: 10m, targetNamespace: shop, chartRef: {kind: OCIRepository, name: storefront}}
status:
  storageNamespace: flux-system
  history: [{name: shop-storefront, namespace: shop, version: 1, status: deployed}]
YAML

# Someone else's, named like one of the chart's objects.
kubectl -n flux-system create configmap settings --from-literal=cluster=production
kubectl -n flux-system create configmap alerts
kubectl -n shop wait --for=jsonpath='{.status.phase}'=Bound pvc/uploads --timeout=3m
