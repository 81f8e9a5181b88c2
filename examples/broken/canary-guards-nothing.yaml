# Each weight passes as soon as its pods are ready, and pods that never start abort nothing.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: checkout
spec:
  replicas: 10
  selector:
    matchLabels: {app: checkout}
  strategy:
    canary:
      steps:
        - setWeight: 10
        - setWeight: 50
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
        - name: checkout
          image: registry.example.com/checkout:3.4.0
