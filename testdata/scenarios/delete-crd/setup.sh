. ../_shared/operator.sh
custom_type mq.example.com v1 brokers Broker
custom_type mq.example.com v1 topics Topic
kubectl create namespace shop
kubectl -n shop create -f - <<YAML
{apiVersion: mq.example.com/v1, kind: Broker, metadata: {name: orders}}
---
{apiVersion: mq.example.com/v1, kind: Topic, metadata: {name: orders}}
YAML
kubectl -n shop create deployment orders --image=example.com/broker:1
kubectl -n shop patch deployment orders --type=merge -p "metadata: {ownerReferences: [$(owned_by -n shop broker orders)]}"
