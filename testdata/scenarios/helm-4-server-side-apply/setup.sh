kubectl create namespace mail
helm install mailer chart -n mail
kubectl -n mail label configmap mailer-relabelled app.kubernetes.io/managed-by-
kubectl -n mail create serviceaccount mailer-admin
kubectl -n mail rollout status deployment/mailer --timeout=3m
