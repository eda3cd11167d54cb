helm install shop chart -n shop --create-namespace --wait
