. ../_shared/operator.sh
OCM=open-cluster-management.io
custom_type operator.$OCM v1 clustermanagers ClusterManager Cluster
custom_type cluster.$OCM v1 managedclusters ManagedCluster Cluster
custom_type work.$OCM v1 manifestworks ManifestWork
helm install cluster-manager chart -n open-cluster-management --create-namespace
testcluster operator open-cluster-management/cluster-manager operator.$OCM/v1/clustermanagers operator.$OCM/cluster-manager-cleanup

# What the operator makes, without owner references.
operator_deployment open-cluster-management-hub cluster-manager-registration-controller "cluster.$OCM, work.$OCM"
kubectl patch clustermanager cluster-manager --field-manager=registration-operator --type=merge -p "
metadata: {finalizers: [operator.$OCM/cluster-manager-cleanup]}
status:
  relatedResources:
    - {group: apiextensions.k8s.io, version: v1, resource: customresourcedefinitions, name: managedclusters.cluster.$OCM}
    - {group: apiextensions.k8s.io, version: v1, resource: customresourcedefinitions, name: manifestworks.work.$OCM}
    - {group: rbac.authorization.k8s.io, version: v1, resource: clusterroles, name: cluster-manager-registration-controller}
    - {group: apps, version: v1, resource: deployments, namespace: open-cluster-management-hub, name: cluster-manager-registration-controller}"

kubectl create -f - <<YAML
{apiVersion: cluster.$OCM/v1, kind: ManagedCluster, metadata: {name: edge-1}, spec: {}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: edge-1}}
---
{apiVersion: work.$OCM/v1, kind: ManifestWork, metadata: {name: storefront, namespace: edge-1}, spec: {}}
YAML
