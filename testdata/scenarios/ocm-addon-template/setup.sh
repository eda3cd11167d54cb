. ../_shared/hub.sh
hub
agents_answer
helm install backup chart -n addons --create-namespace
kubectl create -f - <<YAML
{apiVersion: addon.$OCM/v1alpha1, kind: ClusterManagementAddOn, metadata: {name: backup-reports}, spec: {}}
YAML

# enable CLUSTER ADDON MANIFESTS DELETE-OPTION: the add-on and its work, as the add-on manager makes them.
enable() {
  local uid
  uid=$(kubectl get clustermanagementaddon "$2" -o jsonpath='{.metadata.uid}')
  uid=$(kubectl create --field-manager=addon -o jsonpath='{.metadata.uid}' -f - <<YAML
apiVersion: addon.$OCM/v1alpha1
kind: ManagedClusterAddOn
metadata:
  name: $2
  namespace: $1
  ownerReferences: [{apiVersion: addon.$OCM/v1alpha1, kind: ClusterManagementAddOn, name: $2, uid: $uid, controller: true, blockOwnerDeletion: true}]
spec: {}
YAML
  )
  kubectl create --field-manager=addon -f - <<YAML
apiVersion: work.$OCM/v1
kind: ManifestWork
metadata:
  name: addon-$2-deploy-0
  namespace: $1
  labels: {$OCM/addon-name: $2}
  finalizers: [cluster.$OCM/manifest-work-cleanup]
  ownerReferences: [{apiVersion: addon.$OCM/v1alpha1, kind: ManagedClusterAddOn, name: $2, uid: $uid, controller: true, blockOwnerDeletion: true}]
spec: {workload: {manifests: $3}, deleteOption: $4}
YAML
}

manifests=$(kubectl get addontemplate backup -o jsonpath='{.spec.agentSpec.workload.manifests}')
for cluster in edge-1 edge-2; do
  new_cluster $cluster
  accept $cluster True
  enable $cluster backup "$manifests" \
    '{propagationPolicy: SelectivelyOrphan, selectivelyOrphans: {orphaningRules: [{group: "", resource: persistentvolumeclaims, namespace: backup, name: archive}]}}'
done
enable edge-1 backup-reports '[{apiVersion: v1, kind: ConfigMap, metadata: {name: reports, namespace: backup}}]' null
work edge-2 storefront null '{}'
