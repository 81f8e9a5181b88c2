apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {level: debug}
binaryData: {logo.png: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: site}
type: kubernetes.io/tls
data: {tls.crt: YQ==}
stringData: {tls.key: b}
---
apiVersion: v1
kind: Secret
metadata: {name: pull}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: '{"auths": {}}'}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
type: kubernetes.io/basic-auth
stringData: {username: a}
---
apiVersion: v1
kind: Secret
metadata: {name: git}
type: kubernetes.io/ssh-auth
data: {ssh-privatekey: YQ==}
---
apiVersion: v1
kind: Secret
metadata: {name: token, annotations: {kubernetes.io/service-account.name: web}}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: disk}
spec:
  accessModes: [ReadWriteOncePod]
  volumeMode: Block
  selector: {matchLabels: {disk: fast}}
  resources: {requests: {storage: 1Gi}, limits: {storage: 2Gi}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
  dataSourceRef: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  local: {path: /mnt/disk}
  nodeAffinity:
    required: {nodeSelectorTerms: [{matchExpressions: [{key: host, operator: In, values: [a]}]}]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: remote}
spec:
  accessModes: [ReadWriteMany]
  capacity: {storage: 1Gi}
  persistentVolumeReclaimPolicy: Recycle
  claimRef: {name: disk, namespace: shop}
  csi:
    driver: disks.example.com
    volumeHandle: vol-1
    nodeStageSecretRef: {name: keys, namespace: shop}
    nodePublishSecretRef: {name: keys, namespace: shop}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: san}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  iscsi: {targetPortal: "san:3260", iqn: "iqn.2001-04.com.example:disk", lun: 0, secretRef: {name: a}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
provisioner: disks.example.com
parameters: {type: ssd}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a, b]}]}]
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata: {name: gold}
driverName: disks.example.com
parameters: {iops: "5000"}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disks.example.com}
spec:
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent]
  tokenRequests: [{audience: disks, expirationSeconds: 3600}]
