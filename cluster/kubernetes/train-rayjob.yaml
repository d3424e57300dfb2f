# Trains on the cluster of ray-cluster.yaml, and then records episodes for the scheduled job.
# If it fails, delete it and apply it again: --resume continues from the last checkpoint.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: train-teaming
spec:
  clusterSelector: {ray.io/cluster: rl-service}
  entrypoint: >-
    bash -c "rl-service train teaming --out s3://my-bucket/runs/teaming --resume
    --set resources.env_runners=4 --set resources.gpus=1
    && rl-service evaluate s3://my-bucket/runs/teaming --record s3://my-bucket/episodes/teaming"
  runtimeEnvYAML: |
    env_vars: {RAY_JOB_STOP_WAIT_TIME_S: "120"}
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      containers:
        - name: submit
          image: registry.example.com/rl-service:0.1.0
          env:
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {name: ray-token, key: auth_token}
