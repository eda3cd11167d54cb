helm install guard chart -n guard --create-namespace
