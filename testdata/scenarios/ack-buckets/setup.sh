. ../_shared/operator.sh
custom_type s3.services.k8s.aws v1alpha1 buckets Bucket
operator_deployment ack-system ack-s3-controller s3.services.k8s.aws --deletion-policy=retain
testcluster operator ack-system/ack-s3-controller s3.services.k8s.aws/v1alpha1/buckets finalizers.s3.services.k8s.aws/Bucket
helm install shop chart -n shop --create-namespace
for name in uploads invoices; do
  kubectl -n shop patch bucket $name --field-manager=controller --type=merge -p "
metadata: {finalizers: [finalizers.s3.services.k8s.aws/Bucket]}
status: {ackResourceMetadata: {arn: 'arn:aws:s3:::$name'}}"
done
