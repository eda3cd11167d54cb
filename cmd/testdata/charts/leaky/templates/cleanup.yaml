apiVersion: batch/v1
kind: Job
metadata:
  name: leaky-cleanup
  annotations:
    helm.sh/hook: pre-delete
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: cleanup
          image: kubectl
          env:
            - {name: TOKEN, value: PLANTED-hook-environment}
          command:
            - sh
            - -c
            - |
              # PLANTED-comment
              curl -u admin:PLANTED-hook-script https://backup.example.com/PLANTED-url
              echo PLANTED-echo | kubectl delete secret leaky-applied --token=PLANTED-hook-flag
              sh /scripts/cleanup.sh
          volumeMounts:
            - {name: scripts, mountPath: /scripts}
      volumes:
        - {name: scripts, configMap: {name: leaky}}
