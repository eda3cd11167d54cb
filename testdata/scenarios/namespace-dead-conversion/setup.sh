helm install convert chart -n convert --create-namespace
kubectl create -f - <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: topics.stream.example.com}
spec:
  group: stream.example.com
  scope: Namespaced
  names: {plural: topics, kind: Topic}
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: convert, name: convert}}}}
  versions:
    - {name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
YAML
testcluster await-crds
kubectl create -f - <<<'{apiVersion: stream.example.com/v1beta1, kind: Topic, metadata: {name: orders, namespace: sandbox}}'
