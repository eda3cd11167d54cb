helm install reports chart -n reports --create-namespace
kubectl -n reports-jobs create secret generic api-key
kubectl create namespace metering
kubectl -n metering create service clusterip usage-api --tcp=443

kubectl create -f - <<YAML
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.usage.example.com}
spec:
  group: usage.example.com
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: metering, name: usage-api}
YAML
kubectl wait --for=condition=Available=False apiservice/v1beta1.usage.example.com --timeout=3m
