apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: guard.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: guard, name: guard}}
    rules: [{operations: [DELETE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}]
    objectSelector: {matchLabels: {guarded: "true"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard-queues}
webhooks:
  - name: guard.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: guard, name: guard}}
    rules: [{operations: [UPDATE], apiGroups: [jobs.example.com], apiVersions: [v1], resources: [queues]}]
    objectSelector: {matchLabels: {guarded: "true"}}
