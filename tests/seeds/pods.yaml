apiVersion: v1
kind: Pod
metadata:
  name: containers
  namespace: shop
  labels: {app: web, example.com/tier: front}
  annotations: {example.com/note: any text, controller.kubernetes.io/pod-deletion-cost: "5"}
  finalizers: [example.com/keep]
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: "1", controller: true}]
spec:
  restartPolicy: OnFailure
  terminationGracePeriodSeconds: 20
  initContainers:
    - {name: setup, image: "setup:1", ports: [{containerPort: 70, hostPort: 7070}]}
    - name: proxy
      image: proxy:1
      restartPolicy: Always
      startupProbe: {grpc: {port: 9000}, successThreshold: 1}
  containers:
    - name: web
      image: web:1
      imagePullPolicy: IfNotPresent
      ports:
        - {name: http, containerPort: 80, hostPort: 8080, protocol: TCP}
        - {name: dns, containerPort: 53, hostPort: 8080, protocol: UDP}
      livenessProbe:
        httpGet: {path: /, port: http, scheme: HTTP, httpHeaders: [{name: X-Probe, value: a}]}
        terminationGracePeriodSeconds: 5
      readinessProbe: {tcpSocket: {port: 80}, successThreshold: 2}
      lifecycle: {postStart: {exec: {command: [sync]}}, preStop: {sleep: {seconds: 10}}}
---
apiVersion: v1
kind: Pod
metadata: {generateName: environment-}
spec:
  containers:
    - name: web
      image: web:1
      envFrom: [{configMapRef: {name: settings}, prefix: APP_}, {secretRef: {name: keys}}]
      env:
        - {name: MODE, value: fast}
        - {name: NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
        - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
        - {name: LEVEL, valueFrom: {configMapKeyRef: {name: settings, key: level}}}
        - {name: TOKEN, valueFrom: {secretKeyRef: {name: keys, key: token}}}
---
apiVersion: v1
kind: Pod
metadata: {name: resources}
spec:
  resources: {requests: {cpu: 1}, limits: {cpu: 4, memory: 2Gi}}
  resourceClaims: [{name: gpu, resourceClaimName: gpu}, {name: nic, resourceClaimTemplateName: nic}]
  initContainers: [{name: setup, image: "setup:1", resources: {requests: {cpu: 900m}}}]
  containers:
    - name: web
      image: web:1
      resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]
      resources:
        claims: [{name: gpu, request: one}]
        requests: {cpu: 500m, memory: 1Gi, example.com/gpu: 1}
        limits: {cpu: 2, memory: 1Gi, example.com/gpu: 1, hugepages-2Mi: 4Mi}
---
apiVersion: v1
kind: Pod
metadata:
  name: security
  annotations:
    container.apparmor.security.beta.kubernetes.io/web: runtime/default
spec:
  os: {name: linux}
  hostUsers: false
  shareProcessNamespace: true
  securityContext:
    runAsUser: 1000
    supplementalGroups: [10]
    fsGroupChangePolicy: OnRootMismatch
    sysctls: [{name: net.core.somaxconn, value: "1024"}, {name: kernel.shm_rmid_forced, value: "1"}]
    seccompProfile: {type: Localhost, localhostProfile: profiles/web.json}
    appArmorProfile: {type: Localhost, localhostProfile: web}
  containers:
    - name: web
      image: web:1
      securityContext:
        allowPrivilegeEscalation: false
        procMount: Unmasked
        capabilities: {add: [NET_ADMIN], drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
        appArmorProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Pod
metadata: {name: windows}
spec:
  os: {name: windows}
  hostNetwork: true
  securityContext:
    windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}
  containers:
    - name: agent
      image: agent:1
      ports: [{containerPort: 9100}, {containerPort: 9200, hostPort: 9200}]
      securityContext: {windowsOptions: {hostProcess: true, gmsaCredentialSpecName: agent}}
---
apiVersion: v1
kind: Pod
metadata: {name: scheduling, labels: {app: web, revision: a}}
spec:
  containers: [{name: web, image: "web:1"}]
  nodeSelector: {disk: ssd}
  schedulingGates: [{name: example.com/quota}]
  readinessGates: [{conditionType: example.com/ready}]
  dnsPolicy: None
  dnsConfig: {nameservers: [10.0.0.10], searches: [example.com], options: [{name: ndots}]}
  hostAliases: [{ip: 10.0.0.5, hostnames: [db.example.com]}]
  tolerations:
    - {key: spot, operator: Equal, value: "true", effect: NoExecute, tolerationSeconds: 60}
    - {operator: Exists}
  topologySpreadConstraints:
    - maxSkew: 1
      minDomains: 2
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchLabels: {app: web}}
      matchLabelKeys: [revision]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: zone, operator: In, values: [a, b]}
              - {key: cores, operator: Gt, values: ["4"]}
            matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 10, preference: {matchExpressions: [{key: disk, operator: In, values: [ssd]}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: zone
          namespaces: [shop]
          labelSelector: {matchExpressions: [{key: app, operator: In, values: [db]}]}
          matchLabelKeys: [revision]
          mismatchLabelKeys: [tenant]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}
---
apiVersion: v1
kind: Pod
metadata: {name: volumes}
spec:
  containers:
    - name: web
      image: web:1
      securityContext: {privileged: true}
      volumeDevices: [{name: disk, devicePath: /dev/disk}]
      volumeMounts:
        - {name: settings, mountPath: /etc/web, subPath: web, readOnly: true, recursiveReadOnly: Enabled}
        - {name: host, mountPath: /host, mountPropagation: Bidirectional}
  volumes:
    - {name: settings, configMap: {name: settings, items: [{key: a, path: a, mode: 256}]}}
    - {name: keys, secret: {secretName: keys, defaultMode: 256}}
    - {name: host, hostPath: {path: /var/log, type: Directory}}
    - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
    - {name: disk, persistentVolumeClaim: {claimName: disk}}
    - {name: share, nfs: {server: files, path: /share}}
    - {name: vault, csi: {driver: vault.example.com, nodePublishSecretRef: {name: keys}}}
    - name: self
      downwardAPI:
        items:
          - {path: labels, fieldRef: {fieldPath: metadata.labels}}
          - {path: memory, resourceFieldRef: {containerName: web, resource: limits.memory, divisor: 1Mi}}
    - name: all
      projected:
        sources:
          - secret: {name: keys, items: [{key: a, path: a}]}
          - configMap: {name: settings, items: [{key: b, path: b}]}
          - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
          - serviceAccountToken: {path: token, expirationSeconds: 3600}
    - name: cache
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {app: web}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: plugins}
spec:
  containers: [{name: web, image: "web:1"}]
  volumes:
    - {name: aws, awsElasticBlockStore: {volumeID: vol-1}}
    - {name: gce, gcePersistentDisk: {pdName: disk}}
    - {name: azure, azureDisk: {diskName: disk, diskURI: "https://example.com/disk"}}
    - {name: files, azureFile: {secretName: keys, shareName: share}}
    - {name: ceph, cephfs: {monitors: ["ceph:6789"]}}
    - {name: cinder, cinder: {volumeID: vol-1, secretRef: {name: keys}}}
    - {name: fc, fc: {targetWWNs: [500a098299], lun: 1}}
    - {name: flex, flexVolume: {driver: example.com/lvm, options: {size: 1G}}}
    - {name: flocker, flocker: {datasetName: data}}
    - {name: git, gitRepo: {repository: "https://example.com/site.git"}}
    - {name: gluster, glusterfs: {endpoints: gluster, path: data}}
    - {name: iscsi, iscsi: {targetPortal: "san:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0}}
    - {name: photon, photonPersistentDisk: {pdID: disk}}
    - {name: portworx, portworxVolume: {volumeID: vol-1}}
    - {name: quobyte, quobyte: {registry: "registry:7861", volume: data}}
    - {name: rbd, rbd: {monitors: ["ceph:6789"], image: disk}}
    - {name: scaleio, scaleIO: {gateway: gateway, system: main, volumeName: data, secretRef: {name: keys}}}
    - {name: storageos, storageos: {volumeName: data, secretRef: {name: keys}}}
    - {name: vsphere, vsphereVolume: {volumePath: disk.vmdk}}
