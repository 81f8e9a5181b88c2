"""A small application whose objects refer to each other."""

from support.project import workload

SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: storefront
spec:
  selector:
    app: web
  ports:
    - name: http
      port: 80
      targetPort: main
"""
INGRESS = """\
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: public
spec:
  defaultBackend:
    service:
      name: storefront
      port:
        number: 80
"""
SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  LOG_LEVEL: debug
  "8080": port
---
apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: hunter2-hunter2
"""
WEB = workload("""
    containers:
      - name: web
        image: registry.example.com/web:1.0.0
        ports:
          - name: main
            containerPort: 8080
        readinessProbe:
          httpGet:
            port: main
        env:
          - name: LEVEL
            valueFrom:
              configMapKeyRef:
                name: settings
                key: LOG_LEVEL
        volumeMounts:
          - name: scratch
            mountPath: /scratch
    volumes:
      - name: scratch
        emptyDir: {}
""")
SHOP = {
    "service.yaml": SERVICE,
    "ingress.yaml": INGRESS,
    "settings.yaml": SETTINGS,
    "web.yaml": WEB,
}
TOO_MUCH = workload("resources:\n  requests: {memory: 2Gi}\n  limits: {memory: 1Gi}\n")
