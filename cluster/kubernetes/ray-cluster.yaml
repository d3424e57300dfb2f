# A standing head, whose workers come and go with the jobs. Needs KubeRay 1.6 or later, and the two
# secrets of docs/cluster.md.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: rl-service
spec:
  rayVersion: "2.61.0"
  authOptions: {mode: token, secretName: ray-token}
  enableInTreeAutoscaling: true
  autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
  headGroupSpec:
    rayStartParams: {num-cpus: "0"} # its cores are for jobs' drivers, which Ray does not count
    template:
      spec:
        containers:
          - name: ray
            image: &image registry.example.com/rl-service:0.1.0
            env:
              - {name: MLFLOW_TRACKING_URI, value: "http://mlflow:5000"}
            envFrom: &storage
              - secretRef: {name: rl-service-storage}
            resources:
              limits: {cpu: "4", memory: 16Gi}
  workerGroupSpecs:
    - groupName: learner
      replicas: 0
      minReplicas: 0
      maxReplicas: 2
      rayStartParams: {}
      template:
        spec:
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: ray
              image: *image
              envFrom: *storage
              resources:
                limits: {cpu: "3", memory: 14Gi, nvidia.com/gpu: "1"}
    - groupName: runners
      replicas: 0
      minReplicas: 0
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray
              image: *image
              envFrom: *storage
              resources:
                limits: {cpu: "8", memory: 16Gi}
