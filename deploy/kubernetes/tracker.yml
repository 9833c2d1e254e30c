apiVersion: v1
kind: Service
metadata: {name: jobtracker}
spec:
  selector: {app: jobtracker}
  ports:
    - {name: grpc, port: 8021}
    - {name: https, port: 8023}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: jobtracker}
spec:
  serviceName: jobtracker
  # A second one needs PostgreSQL, and --store.
  replicas: 1
  selector:
    matchLabels: {app: jobtracker}
  template:
    metadata:
      labels: {app: jobtracker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 10000, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: tracker
          image: jobtracker
          imagePullPolicy: IfNotPresent
          args: [serve, --state-dir, /state, --listen, "0.0.0.0:8021", --advertise, "jobtracker:8021", --http, "0.0.0.0:8023", --log-format, json]
          env:
            - {name: JOBTRACKER_ACCESS, value: /state/access.json}
          ports:
            - {name: grpc, containerPort: 8021}
            - {name: https, containerPort: 8023}
          # Not /healthz: a tracker whose store fails must stay in reach, to say so.
          readinessProbe:
            tcpSocket: {port: grpc}
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false}
          volumeMounts:
            - {name: state, mountPath: /state}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
