. ../_shared/operator.sh
custom_type operator.karmada.io v1alpha1 karmadas Karmada
operator_deployment karmada-system karmada-operator operator.karmada.io
testcluster operator karmada-system/karmada-operator operator.karmada.io/v1alpha1/karmadas operator.karmada.io/finalizer \
  delete,apps/v1/deployments,fleet,demo-karmada-apiserver delete,v1/secrets,fleet,demo-karmada-cert

kubectl create namespace fleet
for name in demo staging; do
  kubectl -n fleet create --field-manager=karmada-operator -f - <<YAML
{apiVersion: operator.karmada.io/v1alpha1, kind: Karmada, metadata: {name: $name, finalizers: [operator.karmada.io/finalizer]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: $name-karmada-cert, labels: {app.kubernetes.io/managed-by: karmada-operator}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: $name-karmada-apiserver, labels: {app.kubernetes.io/managed-by: karmada-operator}}
spec:
  selector: {matchLabels: {app: $name}}
  template:
    metadata: {labels: {app: $name}}
    spec:
      containers:
        - name: kube-apiserver
          image: example.com/kube-apiserver:1
          command: [kube-apiserver, "--etcd-servers=https://etcd.example.com:2379", --etcd-prefix=/registry/$name]
YAML
done
