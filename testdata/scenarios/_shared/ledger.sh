# ledger FLAG...: installs or upgrades the release, and waits until it has settled.
ledger() {
  helm upgrade --install ledger ../_shared/ledger -n books --create-namespace "$@"
  kubectl -n books rollout status statefulset/ledger --timeout=3m
  kubectl -n books wait --for=jsonpath='{.status.phase}'=Bound pvc --all --timeout=3m
}
