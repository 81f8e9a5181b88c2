apiVersion: v1
kind: Namespace
metadata: {name: shop}
spec: {finalizers: [kubernetes]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
secrets: [{name: token}]
imagePullSecrets: [{name: pull}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: "shop:reader"}
rules: [{apiGroups: [""], resources: [pods], verbs: [get], resourceNames: [web]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: health}
rules: [{nonResourceURLs: [/healthz], verbs: [get]}]
aggregationRule: {clusterRoleSelectors: [{matchLabels: {aggregate: health}}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: web}, {kind: User, name: Tester, apiGroup: rbac.authorization.k8s.io}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: health}
roleRef: {kind: ClusterRole, name: health}
subjects: [{kind: ServiceAccount, name: web, namespace: shop}, {kind: Group, name: "system:nodes"}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: compute}
spec:
  hard: {pods: 10, requests.cpu: 4, count/jobs.batch: 5}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes}
spec:
  limits:
    - type: Container
      min: {cpu: 100m}
      defaultRequest: {cpu: 200m}
      default: {cpu: 500m}
      max: {cpu: 2}
      maxLimitRequestRatio: {cpu: 4}
    - {type: Pod, max: {memory: 4Gi}}
    - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: runsc
overhead: {podFixed: {cpu: 100m}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {leaseDurationSeconds: 15, renewTime: "2024-01-31T12:00:00.000000Z"}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.example.com}
spec:
  group: metrics.example.com
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics, namespace: shop, port: 443}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: guard.example.com
    sideEffects: None
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    clientConfig: {service: {name: guard, namespace: shop, path: /check, port: 443}, caBundle: YQ==}
    objectSelector: {matchLabels: {guard: "on"}}
    matchConditions: [{name: always, expression: "true"}]
    rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments, "*/scale"]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: inject}
webhooks:
  - name: inject.example.com
    sideEffects: NoneOnDryRun
    admissionReviewVersions: [v1, v1beta1]
    reinvocationPolicy: IfNeeded
    clientConfig: {url: "https://inject.example.com:8443/pods"}
    rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"], scope: "*"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: replicas}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}]
  variables: [{name: most, expression: "5"}]
  validations: [{expression: "true", message: too many, reason: Invalid}]
  auditAnnotations: [{key: seen, valueExpression: "'yes'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: replicas}
spec:
  policyName: replicas
  validationActions: [Deny, Audit]
  paramRef: {name: limits, parameterNotFoundAction: Deny}
  matchResources: {namespaceSelector: {matchLabels: {team: shop}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: shop}
spec:
  priorityLevelConfiguration: {name: shop}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {name: "*", namespace: shop}}
        - {kind: Group, group: {name: shop}}
      resourceRules: [{verbs: [get], apiGroups: ["*"], resources: [pods], namespaces: [shop]}]
      nonResourceRules: [{verbs: ["*"], nonResourceURLs: [/healthz/*]}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: shop}
spec:
  type: Limited
  limited: {lendablePercent: 10, limitResponse: {type: Queue, queuing: {queues: 16, handSize: 4}}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec:
  selectors: [{cel: {expression: "true"}}]
  config: [{opaque: {driver: gpu.example.com, parameters: {mode: shared}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu}
spec:
  spec:
    devices:
      requests:
        - {name: one, exactly: {deviceClassName: gpu, allocationMode: ExactCount, count: 1}}
        - {name: any, firstAvailable: [{name: big, deviceClassName: gpu}]}
      constraints: [{requests: [one, any/big], matchAttribute: example.com/model}]
      config: [{requests: [one], opaque: {driver: gpu.example.com, parameters: {mode: shared}}}]
