#!/usr/bin/env bash
# Runs a Ray head with token authentication, until Ctrl-C. Arguments go to `ray start`.
# It listens on loopback. For other machines to join, set NODE_IP to an address that they reach.
set -euo pipefail

node_ip=${NODE_IP:-127.0.0.1}
if [[ $node_ip == 127.0.0.1 ]]; then
  export RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 # or Ray swaps loopback for the machine's address
  [[ $OSTYPE == darwin* ]] && loopback=lo0 || loopback=lo
  export GLOO_SOCKET_IFNAME=$loopback NCCL_SOCKET_IFNAME=$loopback # for the learners' gradients
fi

export RAY_AUTH_MODE=token
ray get-auth-token --generate >/dev/null
if [[ -z ${RAY_AUTH_TOKEN:-} ]]; then
  export RAY_AUTH_TOKEN_PATH=${RAY_AUTH_TOKEN_PATH:-$HOME/.ray/auth_token}
fi

# Even with usage statistics off, Ray posts one report. It also asks cloud metadata addresses where
# it is, unless its home holds this file. Jobs inherit that home, so they are shown the way back.
export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9
export AWS_CONFIG_FILE=${AWS_CONFIG_FILE:-$HOME/.aws/config}
export AWS_SHARED_CREDENTIALS_FILE=${AWS_SHARED_CREDENTIALS_FILE:-$HOME/.aws/credentials}
export PYTHONUSERBASE=${PYTHONUSERBASE:-$HOME/.local}
export HOME=${XDG_STATE_HOME:-$HOME/.local/state}/rl-service/head
mkdir -p "$HOME"
echo '{}' >"$HOME/ray_bootstrap_config.yaml"

exec ray start --head --block --node-ip-address "$node_ip" --dashboard-host 127.0.0.1 "$@"
