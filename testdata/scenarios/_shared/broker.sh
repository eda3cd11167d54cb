# broker NAMESPACE NAME REPLICAS: somebody's Broker, and the StatefulSet that its operator would make for it.
broker() {
  local uid
  testcluster await-crds
  uid=$(kubectl create -o jsonpath='{.metadata.uid}' -f - <<YAML
{apiVersion: mq.example.com/v1, kind: Broker, metadata: {name: $2, namespace: $1}}
YAML
  )
  kubectl create --field-manager=manager -f - <<YAML
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: $2-core
  namespace: $1
  ownerReferences: [{apiVersion: mq.example.com/v1, kind: Broker, name: $2, uid: $uid, controller: true}]
spec:
  replicas: $3
  selector: {matchLabels: {app: $2}}
  template:
    metadata: {labels: {app: $2}}
    spec:
      containers: [{name: broker, image: example.com/broker:5, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
YAML
  kubectl -n "$1" rollout status "statefulset/$2-core" --timeout=3m
}
