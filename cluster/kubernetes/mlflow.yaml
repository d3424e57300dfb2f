# MLflow has no login, so it is reachable inside the cluster only:
#   kubectl port-forward service/mlflow 5000
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: mlflow
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mlflow
spec:
  strategy: {type: Recreate} # SQLite takes one server at a time
  selector:
    matchLabels: {app: mlflow}
  template:
    metadata:
      labels: {app: mlflow}
    spec:
      enableServiceLinks: false # they would set MLFLOW_PORT to a URL
      securityContext: {fsGroup: 1000, runAsNonRoot: true}
      containers:
        - name: mlflow
          image: registry.example.com/rl-service:0.1.0
          command: [start-mlflow.sh, --host, 0.0.0.0, --allowed-hosts, "mlflow:5000,localhost:5000"]
          env:
            - {name: MLFLOW_DATA, value: /data}
          ports:
            - containerPort: 5000
          readinessProbe:
            httpGet: {path: /health, port: 5000}
          resources:
            limits: {cpu: "1", memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: mlflow}
---
apiVersion: v1
kind: Service
metadata:
  name: mlflow
spec:
  selector: {app: mlflow}
  ports:
    - port: 5000
