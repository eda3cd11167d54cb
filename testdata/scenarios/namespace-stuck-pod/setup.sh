helm install recorder chart -n recorder --create-namespace
testcluster operator recorder/recorder v1/pods recorder.example.com/flush-trace
kubectl -n sandbox create secret generic api-key
kubectl -n default create secret generic api-key
kubectl -n sandbox create deployment web --image=example.com/web:1
kubectl -n sandbox rollout status deployment/web --timeout=3m
kubectl -n sandbox run traced --image=example.com/web:1
kubectl -n sandbox patch pod traced --field-manager=recorder --type=merge -p 'metadata: {finalizers: [recorder.example.com/flush-trace]}'
kubectl -n sandbox wait --for=condition=Ready pod/traced --timeout=3m
