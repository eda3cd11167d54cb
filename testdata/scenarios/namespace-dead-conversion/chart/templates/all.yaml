{apiVersion: v1, kind: Namespace, metadata: {name: sandbox}}
---
{apiVersion: v1, kind: Service, metadata: {name: convert}, spec: {selector: {app: convert}, ports: [{port: 443}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: convert}
spec:
  selector: {matchLabels: {app: convert}}
  template:
    metadata: {labels: {app: convert}}
    spec: {containers: [{name: main, image: example.com/convert:1}]}
