helm install platform chart -n platform --create-namespace
kubectl create -f operator.yaml
testcluster await-crds
# No stand-in serves the finalizer: it would outlive the Pod, which a real operator cannot.
kubectl create --field-manager=queue-operator -f - <<YAML
{apiVersion: jobs.example.com/v1, kind: Queue, metadata: {name: mail, namespace: jobs, finalizers: [jobs.example.com/drain]}}
---
{apiVersion: jobs.example.com/v1, kind: Queue, metadata: {name: reports, namespace: default, finalizers: [jobs.example.com/drain]}}
YAML
kubectl create -f - <<YAML
{apiVersion: watch.example.com/v1, kind: Probe, metadata: {name: edge}}
---
{apiVersion: other.example.com/v1, kind: Probe, metadata: {name: edge, namespace: default}}
YAML
