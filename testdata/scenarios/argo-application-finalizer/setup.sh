kubectl create -f argo.yaml
testcluster await-crds
testcluster operator argocd/argocd-application-controller argoproj.io/v1alpha1/applications resources-finalizer.argocd.argoproj.io
helm install fleet chart -n argocd

# What Argo CD records of the workloads that it runs in the other cluster.
for app in checkout search; do
  kubectl -n argocd patch application $app --type=merge --field-manager=argocd-application-controller -p "
status:
  resources:
    - {group: apps, version: v1, kind: Deployment, namespace: $app, name: $app}
    - {version: v1, kind: PersistentVolumeClaim, namespace: $app, name: data}"
done

# A workload of the same name in this cluster, and an Application from outside the release.
kubectl create namespace checkout
kubectl -n checkout create deployment checkout --image=example.com/checkout:1
kubectl create -f - <<YAML
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: fleet-dashboard, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec: {project: default, destination: {name: production-east, namespace: dashboard}}
YAML
