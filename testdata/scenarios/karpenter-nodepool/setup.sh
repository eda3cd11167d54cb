. ../_shared/operator.sh
custom_type karpenter.sh v1 nodepools NodePool Cluster
custom_type karpenter.sh v1 nodeclaims NodeClaim Cluster
operator_deployment karpenter karpenter karpenter.sh
testcluster operator karpenter/karpenter karpenter.sh/v1/nodeclaims karpenter.sh/termination
helm install pools chart -n karpenter
kubectl create -f - <<YAML
{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: batch}}
YAML
for pool in general batch; do
  kubectl create --field-manager=karpenter -f - <<YAML
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: $pool-x7k2, finalizers: [karpenter.sh/termination], ownerReferences: [$(owned_by nodepool $pool)]}
status: {providerID: "aws:///eu-west-1a/i-$pool"}
YAML
done
