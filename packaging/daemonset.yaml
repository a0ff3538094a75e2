# UNTESTED: no cluster has run this file. Build the image from packaging/Dockerfile, name it below, and then:
#   hearsay keygen > fleet.key; hearsay keygen > token
#   kubectl create secret generic hearsay --from-file fleet.key --from-file token
apiVersion: v1
kind: Service
metadata:
  name: hearsay
spec:
  # The name resolves to every agent, and so serves as the seed.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: hearsay}
  ports:
    - {name: peers, port: 7450, protocol: UDP}
    - {name: http, port: 7451}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: hearsay
spec:
  selector:
    matchLabels: {app: hearsay}
  template:
    metadata:
      labels: {app: hearsay}
    spec:
      automountServiceAccountToken: false
      securityContext:
        fsGroup: 7450
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # Kubernetes makes a host's folder for root.
        - name: own-state
          image: hearsay:0.1.0
          command: [chown, "7450:7450", /var/lib/hearsay]
          securityContext: {runAsUser: 0}
          volumeMounts:
            - {name: state, mountPath: /var/lib/hearsay}
      containers:
        - name: hearsay
          image: hearsay:0.1.0
          args:
            - agent
            - --name=$(NODE_NAME)
            - --state-dir=/var/lib/hearsay
            - --key-file=/run/secrets/hearsay/fleet.key
            - --token-file=/run/secrets/hearsay/token
            - --http=0.0.0.0:7451
            - --statsd=0.0.0.0:8125
            - --join=hearsay
            - --retire-after=1h
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {containerPort: 7450, protocol: UDP}
            - {containerPort: 7451}
            - {containerPort: 8125, protocol: UDP}
          readinessProbe:
            httpGet: {path: /healthz, port: 7451}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
          volumeMounts:
            - {name: state, mountPath: /var/lib/hearsay}
            - {name: secrets, mountPath: /run/secrets/hearsay, readOnly: true}
      volumes:
        - name: state
          hostPath: {path: /var/lib/hearsay, type: DirectoryOrCreate}
        - name: secrets
          secret: {secretName: hearsay, defaultMode: 0440}
