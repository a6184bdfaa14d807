apiVersion: apps/v1
kind: Deployment
metadata: {name: postern-gateway, namespace: postern}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: postern-gateway}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: postern-gateway}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 320  # above the two drain times together
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: postern-gateway}
      containers:
        - name: gateway
          image: postern
          args:
            - serve
            - --listen=0.0.0.0:3128
            - --admin=0.0.0.0:9090
            - --keys=/etc/postern/keys
            - --policy=/etc/postern/config/gateway.yaml
            - --threads=2  # a pod sees all of its node's cores
            - --drain-delay=10s  # until every node has stopped sending connections here
            - --drain-timeout=5m
          ports:
            - {name: proxy, containerPort: 3128}
            - {name: admin, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
          resources:
            requests: {cpu: 500m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: policy, mountPath: /etc/postern/config, readOnly: true}
            - {name: keys, mountPath: /etc/postern/keys, readOnly: true}
            - {name: secrets, mountPath: /etc/postern/secrets, readOnly: true}
      volumes:
        - name: policy
          configMap: {name: postern-policy}
        - name: keys
          secret: {secretName: postern-keys, defaultMode: 0440}
        - name: secrets
          secret: {secretName: postern-secrets, defaultMode: 0440}
