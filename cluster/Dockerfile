# One image for the head, the workers, the scheduled job and MLflow. From the repository's root:
#   docker build --file cluster/Dockerfile --tag rl-service:0.1.0 .
# On Linux, torch's wheels bring the CUDA libraries, so a GPU node needs only NVIDIA's driver.
FROM python:3.11-slim-bookworm

# `ray up` needs rsync and ssh, and KubeRay's health checks need wget.
RUN apt-get update \
    && apt-get install -y --no-install-recommends openssh-client procps rsync wget \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/rl-service
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY envs envs
COPY policies policies
COPY explainers explainers
COPY rl_service rl_service
COPY cluster/start-mlflow.sh /usr/local/bin/
# boto3 is for Ray's autoscaler on AWS.
RUN pip install --no-cache-dir --constraint constraints.txt . boto3

RUN useradd --create-home --uid 1000 ray
USER 1000
WORKDIR /home/ray
ENV MLFLOW_DISABLE_TELEMETRY=true \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
