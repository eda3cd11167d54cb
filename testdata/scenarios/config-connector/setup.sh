. ../_shared/operator.sh
CNRM=cnrm.cloud.google.com
custom_type sql.$CNRM v1beta1 sqlinstances SQLInstance
operator_deployment cnrm-system cnrm-controller-manager sql.$CNRM
operator_deployment cnrm-system cnrm-deletiondefender sql.$CNRM
testcluster operator cnrm-system/cnrm-controller-manager sql.$CNRM/v1beta1/sqlinstances $CNRM/finalizer
testcluster operator cnrm-system/cnrm-deletiondefender sql.$CNRM/v1beta1/sqlinstances $CNRM/deletion-defender

kubectl create namespace shop
for policy in abandon orphan; do
  kubectl -n shop create -f - <<YAML
apiVersion: sql.$CNRM/v1beta1
kind: SQLInstance
metadata: {name: marked-$policy, annotations: {$CNRM/deletion-policy: $policy}, finalizers: [$CNRM/finalizer, $CNRM/deletion-defender]}
YAML
done
