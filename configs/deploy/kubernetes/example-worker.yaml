# Not part of the kustomization. Whatever starts a job fills in the address and makes the Secret with its grant.
apiVersion: batch/v1
kind: Job
metadata: {name: example, namespace: workers}
spec:
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      hostAliases:  # kubectl -n postern get service postern-gateway -o jsonpath='{.spec.clusterIP}'
        - {ip: 10.96.0.200, hostnames: [gateway.postern.internal]}
      containers:
        - name: job
          image: registry.example.com/your-job:1  # with postern in it
          command:
            - sh
            - -ec
            - |
              eval "$(postern env --gateway https://gateway.postern.internal:3128)"
              gh pr list
          env:
            - name: POSTERN_GRANT
              valueFrom:
                secretKeyRef: {name: example-grant, key: grant}
