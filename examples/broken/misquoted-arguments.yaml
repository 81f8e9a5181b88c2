# No shell reads these items, so the program gets the quotes and the space.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sync
spec:
  selector:
    matchLabels: {app: sync}
  template:
    metadata:
      labels: {app: sync}
    spec:
      containers:
        - name: sync
          image: registry.example.com/sync:1.8.3
          command: [/sync]
          args:
            - --region="eu-west-1"
            - --interval 30s
