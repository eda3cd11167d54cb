apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: brokers.mq.example.com, annotations: {helm.sh/resource-policy: keep}}
spec:
  group: mq.example.com
  scope: Namespaced
  names: {plural: brokers, kind: Broker}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
