apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stickbreaker
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: stickbreaker
