apiVersion: v2
name: ceph
version: 1.0.0
