apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 600}}
  ports:
    - {name: http, port: 80, targetPort: http, appProtocol: http}
    - {name: https, port: 443, targetPort: 8443, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata: {name: edge}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  healthCheckNodePort: 31000
  loadBalancerClass: example.com/edge
  loadBalancerSourceRanges: [192.0.2.0/24]
  externalIPs: [192.0.2.7]
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  ports: [{name: a, port: 80, nodePort: 30080}, {name: b, port: 81, nodePort: 30081}]
---
apiVersion: v1
kind: Service
metadata: {name: peers}
spec: {clusterIP: None, clusterIPs: [None], selector: {app: db}}
---
apiVersion: v1
kind: Service
metadata: {name: mail}
spec: {type: ExternalName, externalName: mail.example.com}
---
apiVersion: v1
kind: Endpoints
metadata: {name: legacy}
subsets:
  - addresses: [{ip: 192.0.2.1, hostname: one}]
    ports: [{name: a, port: 80}, {name: b, port: 81}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: legacy}
addressType: IPv4
ports: [{name: a, port: 80, protocol: TCP}, {name: b, port: 81}]
endpoints: [{addresses: [192.0.2.1], hostname: one, hints: {forZones: [{name: a}]}}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: edge
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: site}}
  tls: [{hosts: ["*.example.com"], secretName: site}]
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {pathType: ImplementationSpecific, backend: {service: {name: web, port: {name: http}}}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: edge}
spec:
  controller: example.com/edge
  parameters: {apiGroup: example.com, kind: Settings, name: edge, scope: Namespace, namespace: edge}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec:
  podSelector: {matchLabels: {app: web}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{podSelector: {matchLabels: {app: edge}}, namespaceSelector: {}}]
      ports: [{port: http}]
  egress:
    - to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]
      ports: [{protocol: TCP, port: 5000, endPort: 5010}]
