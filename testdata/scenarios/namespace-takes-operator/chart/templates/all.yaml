{apiVersion: v1, kind: Namespace, metadata: {name: jobs}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: probes.watch.example.com}
spec:
  group: watch.example.com
  scope: Cluster
  names: {plural: probes, kind: Probe}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
