apiVersion: apps/v1
kind: Deployment
metadata:
  name: stickbreaker
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels:
      app.kubernetes.io/name: stickbreaker
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: stickbreaker
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      automountServiceAccountToken: false
      # Service links would set STICKBREAKER_PORT to an address.
      enableServiceLinks: false
      # The lame duck's 5 seconds, and 330 for replies in flight.
      terminationGracePeriodSeconds: 340
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: stickbreaker
      containers:
        - name: stickbreaker
          image: stickbreaker:0.1.0
          ports:
            - name: http
              containerPort: 8000
          env:
            # Requests still arrive for a moment after SIGTERM, until the Service drops the pod.
            - name: STICKBREAKER_LAME_DUCK_SECONDS
              value: "5"
            - name: STICKBREAKER_API_KEY
              valueFrom:
                secretKeyRef:
                  name: stickbreaker
                  key: api-key
                  optional: true
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
            limits:
              cpu: "2"
              memory: 2Gi
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
