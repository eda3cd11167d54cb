helm install signer chart -n operators --create-namespace
helm install watcher neighbour -n operators
kubectl -n operators rollout status deployment --timeout=3m
pod() { kubectl -n operators get pods -l "app=$1" -o jsonpath='{.items[0].metadata.name}'; }

kubectl create --field-manager=signer -f - <<YAML
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: 4be1c07a.example.com, namespace: operators}
spec: {holderIdentity: $(pod signer)_6d0f5c1e-8a47-4b52-9c3d-2e7f1a90b6c4, leaseDurationSeconds: 15}
---
{apiVersion: v1, kind: Secret, metadata: {name: root-keypair, namespace: operators}, stringData: {key: placeholder}}
YAML

kubectl create --field-manager=watcher -f - <<YAML
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: signer-audit-lock, namespace: operators}
spec: {holderIdentity: $(pod watcher)_0b9e3d72-51c6-4f08-a3e4-7c2d8f61e5a9, leaseDurationSeconds: 15}
---
{apiVersion: v1, kind: Secret, metadata: {name: signer-audit-key, namespace: operators}, stringData: {key: placeholder}}
YAML
kubectl -n operators create secret generic signer-notes --from-literal=note=hello
