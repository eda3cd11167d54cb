{apiVersion: external-secrets.io/v1alpha1, kind: PushSecret, metadata: {name: database}, spec: {deletionPolicy: Delete}}
---
{apiVersion: external-secrets.io/v1alpha1, kind: PushSecret, metadata: {name: webhook}, spec: {}}
