apiVersion: v1
kind: Service
metadata:
  name: stickbreaker
spec:
  selector:
    app.kubernetes.io/name: stickbreaker
  ports:
    - name: http
      port: 80
      targetPort: http
