. ../_shared/operator.sh
custom_type external-secrets.io v1alpha1 pushsecrets PushSecret
operator_deployment external-secrets external-secrets external-secrets.io
testcluster operator external-secrets/external-secrets external-secrets.io/v1alpha1/pushsecrets pushsecret.externalsecrets.io/finalizer
helm install shop chart -n shop --create-namespace
for name in database webhook; do
  kubectl -n shop patch pushsecret $name --field-manager=external-secrets --type=merge \
    -p "status: {syncedPushSecrets: {SecretStore/vault: {shop/$name: {match: {secretKey: password}}}}}"
done
kubectl -n shop patch pushsecret database --field-manager=external-secrets --type=merge -p 'metadata: {finalizers: [pushsecret.externalsecrets.io/finalizer]}'
