{apiVersion: v1, kind: ServiceAccount, metadata: {name: cluster-manager}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cluster-manager}
rules: [{apiGroups: [operator.open-cluster-management.io], resources: [clustermanagers], verbs: [get, list, watch, update, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cluster-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-manager}
subjects: [{kind: ServiceAccount, name: cluster-manager, namespace: {{ .Release.Namespace }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cluster-manager}
spec:
  selector: {matchLabels: {app: cluster-manager}}
  template:
    metadata: {labels: {app: cluster-manager}}
    spec: {serviceAccountName: cluster-manager, containers: [{name: operator, image: "example.com/registration-operator:1"}]}
---
{apiVersion: operator.open-cluster-management.io/v1, kind: ClusterManager, metadata: {name: cluster-manager}, spec: {}}
