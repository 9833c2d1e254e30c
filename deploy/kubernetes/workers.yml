apiVersion: apps/v1
kind: DaemonSet
metadata: {name: jobtracker-worker}
spec:
  selector:
    matchLabels: {app: jobtracker-worker}
  template:
    metadata:
      labels: {app: jobtracker-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # On SIGTERM a worker lets its tasks finish.
      terminationGracePeriodSeconds: 3600
      securityContext: {runAsNonRoot: true, fsGroup: 10000}
      containers:
        - name: worker
          # Make an image from this one, with the programs that your tasks run.
          image: jobtracker
          imagePullPolicy: IfNotPresent
          # Splits know a machine by its node's name.
          # Each --data needs a volume below. For output, use --data-rw, and make the node's
          # directory writable by user 10000.
          args: [worker, --host, $(NODE_NAME), --access, /access/worker.json, --work-dir, /work,
                 --data, /data, --log-format, json]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false}
          volumeMounts:
            - {name: access, mountPath: /access, readOnly: true}
            - {name: work, mountPath: /work}
            - {name: data, mountPath: /data}
      volumes:
        - name: access
          secret: {secretName: jobtracker-worker, defaultMode: 0440}
        - name: work
          emptyDir: {}
        - name: data
          hostPath: {path: /srv/jobtracker, type: DirectoryOrCreate}
