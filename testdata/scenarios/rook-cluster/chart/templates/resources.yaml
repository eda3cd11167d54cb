apiVersion: ceph.rook.io/v1
kind: CephCluster
metadata: {name: rook-ceph}
spec: {dataDirHostPath: /var/lib/rook, cleanupPolicy: {confirmation: yes-really-destroy-data}}
