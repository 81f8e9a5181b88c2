apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: quotas
webhooks:
  - name: quotas.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: admission, namespace: policy}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [resourcequotas]
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: pods
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  hard: {pods: "20"}
---
apiVersion: v1
kind: Service
metadata:
  name: admission
  annotations:
    argocd.argoproj.io/sync-wave: "0"
spec:
  selector: {app: admission}
  ports: [{port: 443, targetPort: 8443}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: admission
spec:
  selector:
    matchLabels: {app: admission}
  template:
    metadata:
      labels: {app: admission}
    spec:
      containers:
        - name: admission
          image: registry.example.com/admission:1.2.0
