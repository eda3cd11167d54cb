apiVersion: v2
name: broker-operator
version: 1.1.0
