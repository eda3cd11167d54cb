. ./instance.sh
helm install emqx-operator chart -n emqx-operator-system --create-namespace
testcluster await-crds
lease emqx-operator-system
for ns in iot telemetry legacy; do kubectl create namespace $ns; done
instance iot plant claim
instance telemetry cars emptyDir

# A rebalance in progress holds the operator's finalizer.
kubectl create --field-manager=manager -f - <<YAML
{apiVersion: apps.emqx.io/v2beta1, kind: Rebalance, metadata: {name: even-out, namespace: iot, finalizers: [apps.emqx.io/finalizer]}, spec: {instanceName: plant}}
YAML

# A broker that no operator runs.
kubectl -n legacy create deployment emqx --image=example.com/emqx:4
kubectl -n legacy create configmap plant-configs
