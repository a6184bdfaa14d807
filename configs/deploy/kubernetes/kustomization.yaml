apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespaces.yaml, deployment.yaml, service.yaml, scaling.yaml, network-policies.yaml]
images:
  - {name: postern, newName: registry.example.com/postern, newTag: 0.2.0}
# The map's name follows its content, so a changed policy rolls the replicas.
configMapGenerator:
  - {name: postern-policy, namespace: postern, files: [gateway.yaml]}
