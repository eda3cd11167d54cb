apiVersion: apps/v1
kind: StatefulSet
metadata: {name: etcd}
spec:
  selector: {matchLabels: {app: etcd}}
  template:
    metadata: {labels: {app: etcd}}
    spec:
      containers:
        - name: etcd
          image: example.com/etcd:3.5
          command: [etcd, --data-dir=/var/lib/etcd]
          volumeMounts: [{name: data, mountPath: /var/lib/etcd}]
      volumes:
        - name: data
          hostPath: {path: /var/lib/broker-operator/etcd, type: DirectoryOrCreate}
