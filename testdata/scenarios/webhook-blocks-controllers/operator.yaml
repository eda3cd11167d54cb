apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.jobs.example.com}
spec:
  group: jobs.example.com
  scope: Namespaced
  names: {plural: queues, kind: Queue}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: queue-operator, namespace: default}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: queue-operator}
rules: [{apiGroups: [jobs.example.com], resources: [queues], verbs: [get, list, watch, update, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: queue-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: queue-operator}
subjects: [{kind: ServiceAccount, name: queue-operator, namespace: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: queue-operator, namespace: default}
spec:
  selector: {matchLabels: {app: queue-operator}}
  template:
    metadata: {labels: {app: queue-operator}}
    spec: {serviceAccountName: queue-operator, containers: [{name: main, image: example.com/queue-operator:1}]}
