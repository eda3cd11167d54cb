. ../_shared/hub.sh
hub
new_cluster edge-1
accept edge-1 Unknown
helm install storefront chart -n fleet --create-namespace
# Added by the agent before the cluster fell silent.
kubectl -n edge-1 patch manifestwork storefront --field-manager=work-agent --type=merge \
  -p "metadata: {finalizers: [cluster.$OCM/manifest-work-cleanup]}"
work edge-1 ledger null '{}'
