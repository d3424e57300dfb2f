# A cluster on AWS that grows with its jobs: `ray up cluster/autoscaler.yaml`.
# Fill in what is marked "yours". The machines need Docker, and the GPU ones NVIDIA's driver.
cluster_name: rl-service
auth_mode: token
max_workers: 10
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu

docker:
  image: registry.example.com/rl-service:0.1.0 # yours, from cluster/Dockerfile
  container_name: rl-service
  run_options:
    - --ulimit nofile=65536:65536
    - --env MLFLOW_TRACKING_URI=http://mlflow.example.com:5000 # yours

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0} # its cores are for jobs' drivers, which Ray does not count
    node_config:
      InstanceType: m6i.2xlarge
      IamInstanceProfile: {Name: rl-service-head} # yours: may launch workers, and use the bucket
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200}}
  learner:
    min_workers: 0
    max_workers: 2
    resources: {CPU: 4, GPU: 1}
    node_config: # not a spot instance, because losing a learner ends the job
      InstanceType: g5.xlarge
      IamInstanceProfile: &worker_profile {Name: rl-service-worker} # yours: may use the bucket
      BlockDeviceMappings: *disk
  runners:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 16}
    node_config:
      InstanceType: c6i.4xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: *worker_profile
      BlockDeviceMappings: *disk

# The image holds everything. Ray's defaults would install another Ray over it.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --dashboard-host=127.0.0.1
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
