{apiVersion: s3.services.k8s.aws/v1alpha1, kind: Bucket, metadata: {name: uploads, annotations: {services.k8s.aws/deletion-policy: delete}}}
---
{apiVersion: s3.services.k8s.aws/v1alpha1, kind: Bucket, metadata: {name: invoices}}
