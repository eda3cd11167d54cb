apiVersion: v1
kind: List
metadata: {annotations: {helm.sh/resource-policy: keep}}
items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: kept-with-list}}]
---
apiVersion: v1
kind: ConfigMapList
items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: keep-on-item, annotations: {helm.sh/resource-policy: keep}}}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere, namespace: other}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: odds, namespace: ignored}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      containers: [{name: etcd, image: example.com/etcd:3, command: [etcd, --data-dir=/etcd], volumeMounts: [{name: files, mountPath: /files}, {name: state, mountPath: /etcd}]}]
      volumes: [{name: state, emptyDir: {}}]
  volumeClaimTemplates: [{metadata: {name: files}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {generateName: seed-, annotations: {helm.sh/hook: post-install, helm.sh/hook-delete-policy: hook-failed}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: task, image: example.com/task:1}]}}}
