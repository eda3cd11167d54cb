# custom_type GROUP VERSION PLURAL KIND [SCOPE]: a CRD that accepts any fields.
custom_type() {
  kubectl create -f - <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $3.$1}
spec:
  group: $1
  scope: ${5:-Namespaced}
  names: {plural: $3, kind: $4}
  versions: [{name: $2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
YAML
  testcluster await-crds
}

# operator_deployment NAMESPACE NAME GROUPS [ARGS]: a namespace with a Deployment that may act on those API groups.
operator_deployment() {
  kubectl apply -f - <<YAML
{apiVersion: v1, kind: Namespace, metadata: {name: $1}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: $2, namespace: $1}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $2}
rules: [{apiGroups: [$3], resources: ["*"], verbs: [get, list, watch, update, patch, delete]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: $2}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $2}
subjects: [{kind: ServiceAccount, name: $2, namespace: $1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: $2, namespace: $1}
spec:
  selector: {matchLabels: {app: $2}}
  template:
    metadata: {labels: {app: $2}}
    spec: {serviceAccountName: $2, containers: [{name: manager, image: "example.com/$2:1", args: [${4:-}]}]}
YAML
}

# owned_by KUBECTL-GET-ARGS...: an owner reference to that object, in YAML's flow style.
owned_by() {
  kubectl get "$@" -o go-template='{apiVersion: {{.apiVersion}}, kind: {{.kind}}, name: {{.metadata.name}}, uid: {{.metadata.uid}}, blockOwnerDeletion: true}'
}
