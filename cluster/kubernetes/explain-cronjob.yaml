# Every night, explains the episodes that are new. A plain CronJob, because KubeRay's own is alpha.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: explain-teaming
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: submit
              image: registry.example.com/rl-service:0.1.0
              command: [ray, job, submit, --, rl-service, explain, "s3://my-bucket/episodes/teaming"]
              env:
                - {name: RAY_API_SERVER_ADDRESS, value: "http://rl-service-head-svc:8265"}
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef: {name: ray-token, key: auth_token}
              resources:
                limits: {cpu: 500m, memory: 1Gi}
