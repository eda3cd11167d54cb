. ../_shared/owners.sh

helm install backup chart -n backup --create-namespace
kubectl -n backup rollout status deployment/backup-operator --timeout=3m
testcluster operator backup/backup-operator backup.example.com/v1/snapshots backup.example.com/release-snapshot
kubectl -n backup create configmap monthly-plan

kubectl create --field-manager=backup-operator -f - <<YAML
apiVersion: backup.example.com/v1
kind: Snapshot
metadata:
  name: nightly-1
  namespace: backup
  finalizers: [backup.example.com/release-snapshot]
  ownerReferences:
    - {$(ref -n backup configmap nightly-plan), blockOwnerDeletion: true}
---
apiVersion: backup.example.com/v1
kind: Snapshot
metadata:
  name: weekly-1
  namespace: backup
  finalizers: [backup.example.com/release-snapshot]
  ownerReferences:
    - {$(ref -n backup configmap weekly-plan)}
YAML

kubectl create --field-manager=backup-operator -f - <<YAML
apiVersion: v1
kind: Secret
metadata:
  name: nightly-1-key
  namespace: backup
  ownerReferences:
    - {$(ref -n backup snapshot nightly-1), blockOwnerDeletion: true}
YAML
