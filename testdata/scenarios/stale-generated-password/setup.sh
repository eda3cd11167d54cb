helm install books chart -n finance --create-namespace

# Another release, whose claim's name begins like this one's.
helm install books-db-archive chart -n finance --set password=chosen-by-hand

kubectl -n finance rollout status statefulset/books-db --timeout=3m
kubectl -n finance rollout status statefulset/books-db-archive-db --timeout=3m
