apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  minReadySeconds: 10
  progressDeadlineSeconds: 120
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector:
    matchLabels: {app: web}
    matchExpressions: [{key: tier, operator: In, values: [front]}]
  template:
    metadata:
      labels: {app: web, tier: front}
      annotations: {container.apparmor.security.beta.kubernetes.io/web: localhost/web}
    spec:
      hostNetwork: true
      containers:
        - name: web
          image: web:1
          ports: [{containerPort: 80}]
          resources: {requests: {cpu: 100m}, limits: {memory: 1Gi}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: "agent:1"}]}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: db, image: "db:1", volumeMounts: [{name: data, mountPath: /data}]}]
      volumes: [{name: scratch, emptyDir: {}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: web}
spec:
  selector: {app: web}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: web}
template: {spec: {containers: [{name: web, image: "web:1"}]}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    metadata: {labels: {app: migrate}}
    spec: {restartPolicy: OnFailure, containers: [{name: migrate, image: "migrate:1"}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: shards}
spec:
  manualSelector: true
  selector: {matchLabels: {app: shards}}
  completionMode: Indexed
  completions: 8
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 4
  successPolicy: {rules: [{succeededIndexes: "0,2-4", succeededCount: 2}]}
  podFailurePolicy:
    rules:
      - {action: FailIndex, onExitCodes: {containerName: shard, operator: In, values: [1, 42]}}
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
  template:
    metadata: {labels: {app: shards}}
    spec: {restartPolicy: Never, containers: [{name: shard, image: "shard:1"}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: backup}
spec:
  schedule: "*/15 1-5 * jan,jul mon-fri"
  timeZone: Europe/Paris
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata: {labels: {app: backup}}
    spec:
      template: {spec: {restartPolicy: Never, containers: [{name: backup, image: "backup:1"}]}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
  targetCPUUtilizationPercentage: 70
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 5
  behavior:
    scaleUp: {selectPolicy: Max, policies: [{type: Pods, value: 2, periodSeconds: 60}]}
    scaleDown: {stabilizationWindowSeconds: 300}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - type: ContainerResource
      containerResource: {name: memory, container: web, target: {type: AverageValue, averageValue: 1Gi}}
    - {type: Pods, pods: {metric: {name: load}, target: {type: AverageValue, averageValue: 10}}}
    - type: Object
      object:
        describedObject: {apiVersion: v1, kind: Service, name: web}
        metric: {name: hits}
        target: {type: Value, value: 2k}
    - type: External
      external:
        metric: {name: queue, selector: {matchLabels: {queue: orders}}}
        target: {type: Value, value: 30}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 50%, selector: {matchLabels: {app: web}}}
