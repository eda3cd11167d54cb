. ../_shared/broker.sh
helm install broker-operator ../upgrade-drops-crd/chart -n operators --create-namespace
kubectl create namespace shop
broker shop orders 1
