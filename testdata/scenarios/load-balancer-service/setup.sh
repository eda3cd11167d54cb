helm install cloud cloud -n kube-system
testcluster operator kube-system/cloud-controller-manager v1/services service.kubernetes.io/load-balancer-cleanup
helm install front chart -n front --create-namespace
helm install front chart -n other --create-namespace

provision() {
  kubectl -n "$1" patch service front --field-manager=cloud-controller-manager --type=merge -p 'metadata: {finalizers: [service.kubernetes.io/load-balancer-cleanup]}'
  kubectl -n "$1" patch service front --field-manager=cloud-controller-manager --type=merge --subresource=status -p "status: {loadBalancer: {ingress: [{ip: $2}]}}"
}
provision front 203.0.113.7
provision other 203.0.113.8
kubectl -n kube-system rollout status deployment/cloud-controller-manager --timeout=3m
