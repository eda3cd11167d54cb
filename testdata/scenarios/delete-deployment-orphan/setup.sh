kubectl create namespace shop
kubectl -n shop create deployment web --image=example.com/web:1 --replicas=2
kubectl -n shop create deployment web-canary --image=example.com/web:2
kubectl -n shop rollout status deployment --timeout=3m
