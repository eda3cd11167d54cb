{apiVersion: platform.example.com/v1, kind: Storage, metadata: {name: shop}, spec: {}}
