{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}}
