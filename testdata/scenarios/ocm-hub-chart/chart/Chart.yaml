apiVersion: v2
name: cluster-manager
version: 1.0.0
