{apiVersion: v1, kind: Service, metadata: {name: guard}, spec: {selector: {app: guard}, ports: [{port: 443}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: guard}
spec:
  selector: {matchLabels: {app: guard}}
  template:
    metadata: {labels: {app: guard}}
    spec: {containers: [{name: main, image: example.com/guard:1}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: vault}}
---
{apiVersion: jobs.example.com/v1, kind: Queue, metadata: {name: mail, labels: {guarded: "true"}, finalizers: [jobs.example.com/drain]}}
