#!/usr/bin/env bash
# Runs an MLflow server on loopback, until Ctrl-C. Arguments go to `mlflow server`.
# Its database and artifacts lie in MLFLOW_DATA. Clients upload through it, and need no access there.
set -euo pipefail

data=${MLFLOW_DATA:-${XDG_DATA_HOME:-$HOME/.local/share}/rl-service/mlflow}
mkdir -p "$data"
cd "$data"

export MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI=
export MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false # several idle processes, for features of no use here

exec mlflow server --host 127.0.0.1 --port 5000 --workers 1 \
  --backend-store-uri sqlite:///mlflow.db --artifacts-destination "$PWD/artifacts" "$@"
