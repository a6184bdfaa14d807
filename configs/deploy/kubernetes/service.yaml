apiVersion: v1
kind: Service
metadata: {name: postern-gateway, namespace: postern}
spec:
  selector: {app.kubernetes.io/name: postern-gateway}
  ports:
    - {name: proxy, port: 3128, targetPort: proxy}
