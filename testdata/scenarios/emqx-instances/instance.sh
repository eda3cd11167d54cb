# instance NAMESPACE NAME claim|emptyDir: an EMQX resource and what its operator makes for it.
instance() {
  local ns=$1 name=$2 uid labels meta storage
  uid=$(kubectl create -o jsonpath='{.metadata.uid}' -f - <<YAML
{apiVersion: apps.emqx.io/v2beta1, kind: EMQX, metadata: {name: $name, namespace: $ns}, spec: {image: "example.com/emqx:5"}}
YAML
  )
  labels="apps.emqx.io/instance: $name, apps.emqx.io/managed-by: emqx-operator"
  meta="namespace: $ns, labels: {$labels}, ownerReferences: [{apiVersion: apps.emqx.io/v2beta1, kind: EMQX, name: $name, uid: $uid, controller: true, blockOwnerDeletion: true}]"
  if [ "$3" = claim ]; then
    storage="  volumeClaimTemplates: [{metadata: {name: $name-core-data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}]"
  else
    storage="      volumes: [{name: $name-core-data, emptyDir: {}}]"
  fi
  kubectl create --field-manager=manager -f - <<YAML
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: $name-core-5d8f7, $meta}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector: {matchLabels: {$labels, apps.emqx.io/db-role: core}}
  template:
    metadata: {labels: {$labels, apps.emqx.io/db-role: core}}
    spec:
      containers: [{name: emqx, image: "example.com/emqx:5", volumeMounts: [{name: $name-core-data, mountPath: /opt/emqx/data}]}]
$storage
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: $name-replicant-7c9b4, $meta}
spec:
  selector: {matchLabels: {$labels, apps.emqx.io/db-role: replicant}}
  template:
    metadata: {labels: {$labels, apps.emqx.io/db-role: replicant}}
    spec: {containers: [{name: emqx, image: "example.com/emqx:5"}]}
---
{apiVersion: v1, kind: Service, metadata: {name: $name-listeners, $meta}, spec: {selector: {$labels}, ports: [{port: 1883}]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: $name-node-cookie, $meta}, stringData: {node_cookie: placeholder}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: $name-configs, $meta}}
YAML
  kubectl -n "$ns" rollout status "statefulset/$name-core-5d8f7" --timeout=3m
}

# lease NAMESPACE: the leader-election Lease of the one operator Pod there.
lease() {
  kubectl -n "$1" rollout status deployment --timeout=3m
  kubectl create --field-manager=manager -f - <<YAML
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: 19fd6fcc.emqx.io, namespace: $1}
spec: {holderIdentity: $(kubectl -n "$1" get pods -o jsonpath='{.items[0].metadata.name}')_6f1c2d9e-0b7a-4c55-9d31-2a8e4f7b6c10}
YAML
}
