# The fence: every pod in `workers` reaches the gateway's proxy port and nothing else. Not even the cluster's DNS,
# which would carry any name to the outside.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-the-gateway, namespace: workers}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: postern}
          podSelector:
            matchLabels: {app.kubernetes.io/name: postern-gateway}
      ports:
        - {protocol: TCP, port: 3128}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: postern-gateway, namespace: postern}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: postern-gateway}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: workers}
      ports:
        - {protocol: TCP, port: 3128}
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - {protocol: TCP, port: 9090}
