# For `ray job submit --runtime-env`. rl-service itself is installed on the nodes.
# Credentials do not belong here: Ray shows a job's runtime env to all who can list jobs.

# The folder that you submit from, with your configs and envs. Ray copies it to every node.
working_dir: .
excludes: [.git, .venv, runs, mlartifacts, "mlflow.db*"]

env_vars:
  # After `ray job stop`, the seconds that a run has to save itself. Ray's default is 3.
  RAY_JOB_STOP_WAIT_TIME_S: "120"
