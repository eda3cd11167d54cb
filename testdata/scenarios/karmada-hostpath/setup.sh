helm install karmada chart -n karmada-system --create-namespace
# The certificate that an install hook would have made.
kubectl -n karmada-system create secret generic karmada-cert --from-literal=ca.crt=placeholder --field-manager=kubectl

kubectl create namespace dns
kubectl create -f neighbour.yaml
kubectl create clusterrole karmada-dashboard-viewer --verb=get --resource=pods
kubectl -n karmada-system rollout status statefulset/etcd --timeout=3m
kubectl -n dns rollout status statefulset/etcd --timeout=3m
