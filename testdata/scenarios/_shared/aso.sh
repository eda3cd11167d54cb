ASO_NS=azureserviceoperator-system
SUBSCRIPTION=/subscriptions/00000000-0000-0000-0000-000000000000

# install_operator PATTERN: the operator's release, and the Lease that its Pod would hold.
install_operator() {
  helm install aso ../_shared/aso-operator -n $ASO_NS --create-namespace --set-string "crdPattern=$1" --wait
  kubectl create --field-manager=aso-controller -f - <<YAML
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: controllers-leader-election-azinfra-generated, namespace: $ASO_NS}
spec: {holderIdentity: $(kubectl -n $ASO_NS get pods -o jsonpath='{.items[0].metadata.name}')_0c3e5a71-94d2-4b68-8f10-7d2b6e9a4c35}
YAML
}

# operator_crd PLURAL GROUP KIND VERSION: a CRD as the running operator installs it, without Helm's marks.
operator_crd() {
  kubectl create --field-manager=aso-controller -f - <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: $1.$2
  labels: {app.kubernetes.io/name: azure-service-operator, app.kubernetes.io/version: v2.14.0}
  annotations: {cert-manager.io/inject-ca-from: $ASO_NS/azureserviceoperator-serving-cert}
spec:
  group: $2
  scope: Namespaced
  names: {plural: $1, kind: $3}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {service: {name: azureserviceoperator-webhook-service, namespace: $ASO_NS, path: /convert}}
  versions: [{name: $4, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
YAML
  testcluster await-crds
}

# claim NAMESPACE TYPE/NAME AZURE-PATH: what the operator writes on a resource that it has created in Azure.
claim() {
  kubectl -n "$1" patch "$2" --field-manager=aso-controller --type=merge -p "
metadata:
  finalizers: [serviceoperator.azure.com/finalizer]
  annotations:
    serviceoperator.azure.com/operator-namespace: $ASO_NS
    serviceoperator.azure.com/resource-id: $SUBSCRIPTION/$3"
}

# serve GROUP/VERSION/PLURAL...: the operator clears its finalizer from these for as long as it runs.
serve() {
  for resource; do
    testcluster operator $ASO_NS/azureserviceoperator-controller-manager "$resource" serviceoperator.azure.com/finalizer
  done
}
