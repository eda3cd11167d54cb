. ../_shared/broker.sh
helm install broker-operator chart -n operators --create-namespace
kubectl create namespace shop
kubectl -n shop create configmap settings
broker shop orders 1
