# The API server accepts this pod. The kubelet then refuses to start it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports
spec:
  selector:
    matchLabels: {app: reports}
  template:
    metadata:
      labels: {app: reports}
    spec:
      securityContext:
        runAsNonRoot: true
      containers:
        - name: reports
          image: registry.example.com/reports:2.1.0
          securityContext:
            runAsUser: 0
