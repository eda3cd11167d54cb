kubectl create namespace mail
helm install mailer chart -n mail
kubectl -n mail create serviceaccount mailer-admin
kubectl -n mail rollout status deployment/mailer --timeout=3m
