kubectl create namespace batch
helm install scheduler chart -n batch
testcluster await-crds
kubectl annotate crd schedules.cron.example.com helm.sh/resource-policy=keep
kubectl -n batch annotate pvc scheduler-state helm.sh/resource-policy=keep
helm upgrade scheduler chart -n batch

kubectl create namespace finance
kubectl -n finance create configmap month-end
kubectl create -f - <<YAML
{apiVersion: cron.example.com/v1, kind: Schedule, metadata: {name: month-end, namespace: finance}}
YAML
kubectl -n batch rollout status deployment/scheduler --timeout=3m
kubectl -n batch wait --for=jsonpath='{.status.phase}'=Bound --timeout=3m pvc/scheduler-state
