. ../_shared/operator.sh
custom_type platform.example.com v1 storages Storage
custom_type platform.example.com v1 xstorages XStorage Cluster
custom_type s3.aws.upbound.io v1beta1 buckets Bucket Cluster
operator_deployment crossplane-system crossplane platform.example.com
operator_deployment crossplane-system provider-aws-s3 s3.aws.upbound.io
testcluster operator crossplane-system/crossplane platform.example.com/v1/storages finalizer.apiextensions.crossplane.io \
  delete,platform.example.com/v1/xstorages,,shop-x7k2
testcluster operator crossplane-system/provider-aws-s3 s3.aws.upbound.io/v1beta1/buckets finalizer.managedresource.crossplane.io

helm install shop chart -n shop --create-namespace
kubectl -n shop patch storage shop --field-manager=crossplane --type=merge -p "
metadata: {finalizers: [finalizer.apiextensions.crossplane.io]}
spec: {resourceRef: {apiVersion: platform.example.com/v1, kind: XStorage, name: shop-x7k2}}"
kubectl create -f - <<YAML
{apiVersion: platform.example.com/v1, kind: XStorage, metadata: {name: shop-x7k2}}
YAML

# bucket NAME POLICY OWNERS
bucket() {
  kubectl create --field-manager=provider -f - <<YAML
apiVersion: s3.aws.upbound.io/v1beta1
kind: Bucket
metadata: {name: $1, finalizers: [finalizer.managedresource.crossplane.io], annotations: {crossplane.io/external-name: acme-$1}, ownerReferences: [$3]}
spec: {forProvider: {region: eu-west-1}, deletionPolicy: $2, managementPolicies: ["*"]}
YAML
}
bucket shop-uploads Delete "$(owned_by xstorage shop-x7k2)"
bucket shop-invoices Orphan "$(owned_by xstorage shop-x7k2)"
bucket logs Delete ""
