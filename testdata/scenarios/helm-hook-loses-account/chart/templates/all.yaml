{apiVersion: v1, kind: ServiceAccount, metadata: {name: tasks}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: example.com/web:1}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: farewell, annotations: {helm.sh/hook: post-delete}}
spec: {template: {spec: {serviceAccountName: tasks, restartPolicy: Never, containers: [{name: task, image: example.com/task:1}]}}}
