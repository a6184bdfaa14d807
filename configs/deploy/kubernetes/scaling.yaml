apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: postern-gateway, namespace: postern}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: postern-gateway}
  minReplicas: 3
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: postern-gateway, namespace: postern}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: postern-gateway}
