kubectl create -f operator.yaml
testcluster await-crds
testcluster operator default/queue-operator jobs.example.com/v1/queues jobs.example.com/drain
helm install guard chart -n guard --create-namespace
kubectl -n vault create secret generic alias
kubectl -n vault create secret generic note
kubectl -n vault create secret generic key
kubectl -n vault label secret key guarded=true
kubectl create -f webhooks.yaml
