apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: policy
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    path: examples/broken/webhook
  destination:
    server: https://kubernetes.default.svc
    namespace: policy
  syncPolicy:
    automated: {}
    syncOptions: [CreateNamespace=true]
