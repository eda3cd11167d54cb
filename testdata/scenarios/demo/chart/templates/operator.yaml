apiVersion: v1
kind: ServiceAccount
metadata: {name: broker-operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: broker-operator}
rules:
  - {apiGroups: [mq.example.com], resources: [brokers], verbs: [get, list, watch, update, patch]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch, create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: broker-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: broker-operator}
subjects: [{kind: ServiceAccount, name: broker-operator, namespace: "{{ .Release.Namespace }}"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: broker-operator}
spec:
  selector: {matchLabels: {app: broker-operator}}
  template:
    metadata: {labels: {app: broker-operator}}
    spec:
      serviceAccountName: broker-operator
      containers: [{name: manager, image: example.com/broker-operator:1}]
