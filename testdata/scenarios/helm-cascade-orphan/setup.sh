kubectl create namespace media
helm install gallery chart -n media
testcluster await-crds
kubectl create -f - <<YAML
{apiVersion: gallery.example.com/v1, kind: Album, metadata: {name: holidays, namespace: media}}
YAML
kubectl -n media create deployment thumbnails --image=example.com/thumbnails:1
kubectl -n media rollout status deployment/gallery --timeout=3m
kubectl -n media rollout status deployment/thumbnails --timeout=3m
kubectl -n media wait --for=jsonpath='{.status.phase}'=Bound --timeout=3m pvc/gallery-photos
