helm install web chart -n web --create-namespace
