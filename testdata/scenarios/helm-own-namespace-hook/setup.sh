kubectl create namespace shop
helm install shop chart -n shop --take-ownership
