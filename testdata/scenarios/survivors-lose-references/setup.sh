helm install base chart -n apps --create-namespace
kubectl create namespace shop
kubectl create -f - <<YAML
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: apps}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      serviceAccountName: runner
      priorityClassName: urgent
      volumes: [{name: proxy, configMap: {name: proxy-settings}}]
      containers:
        - name: main
          image: example.com/worker:1
          envFrom: [{secretRef: {name: db-login}}]
          volumeMounts:
            - {name: proxy, mountPath: /etc/proxy}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployers, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: deployer}
subjects: [{kind: ServiceAccount, name: default, namespace: shop}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop, namespace: shop}
spec: {ingressClassName: edge, defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders, namespace: shop}
spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
kubectl -n apps rollout status deployment/worker --timeout=3m

# The same names, meaning other objects.
kubectl create namespace blog
kubectl -n blog create secret generic db-login
kubectl -n blog create configmap proxy-settings
kubectl -n blog create serviceaccount runner
kubectl -n blog create role deployer --verb=get --resource=pods
kubectl create -f - <<YAML
apiVersion: apps/v1
kind: Deployment
metadata: {name: blog, namespace: blog}
spec:
  selector: {matchLabels: {app: blog}}
  template:
    metadata: {labels: {app: blog}}
    spec:
      serviceAccountName: runner
      volumes: [{name: proxy, configMap: {name: proxy-settings}}]
      containers:
        - name: main
          image: example.com/blog:1
          envFrom: [{secretRef: {name: db-login}}]
          volumeMounts:
            - {name: proxy, mountPath: /etc/proxy}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: deployers, namespace: blog}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}
subjects: [{kind: ServiceAccount, name: default, namespace: blog}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: edge, namespace: blog}
spec: {ingressClassName: inner, defaultBackend: {service: {name: web, port: {number: 80}}}}
YAML
kubectl -n blog rollout status deployment/blog --timeout=3m
