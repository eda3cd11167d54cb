. ../_shared/operator.sh
operator_deployment kube-system aws-load-balancer-controller networking.k8s.io
for finalizer in ingress.k8s.aws/resources group.ingress.k8s.aws/public; do
  testcluster operator kube-system/aws-load-balancer-controller networking.k8s.io/v1/ingresses $finalizer
done

kubectl create namespace shop
# ingress NAME FINALIZER
ingress() {
  kubectl -n shop create ingress "$1" --rule="$1.example.com/=$1:80"
  kubectl -n shop patch ingress "$1" --field-manager=controller --type=merge -p "metadata: {finalizers: [$2]}"
}
ingress admin ingress.k8s.aws/resources
ingress storefront group.ingress.k8s.aws/public
ingress blog group.ingress.k8s.aws/public
