"""The commands of docs/cluster.md on two nodes. The last test destroys the worker."""

import json
import re
import shutil
import time

from mlflow import MlflowClient

from tests.cluster.conftest import HEAD, KEY, ROOT, SECRET
from tests.cluster.hosts import wait_for

TINY = "--set algorithm.hidden=[16,16] --set algorithm.batch_size=32 --set validation.episodes=4"
OWN_GAME = """
env: games/tag.py:make_env
algorithm: {hidden: [8], batch_size: 16, steps_per_update: 16, warmup_steps: 64}
validation: {episodes: 2, every_steps: 1000000}
checkpoints: {every_seconds: 2}
"""


class Store:
    """The server's database, which can be read from outside its network, and while it is down."""

    def __init__(self, cluster, experiment):
        self.client = MlflowClient(f"sqlite:///{cluster.folder}/mlflow/mlflow.db")
        self.experiment = experiment

    def runs(self, name):
        found = self.client.get_experiment_by_name(self.experiment)
        query = f"attributes.run_name = '{name}'"
        return self.client.search_runs([found.experiment_id], query) if found else []

    def history(self, metric):
        runs = self.runs("run")
        points = self.client.get_metric_history(runs[0].info.run_id, metric) if runs else []
        return sorted(points, key=lambda point: point.timestamp)

    def latest(self, metric):
        return points[-1].value if (points := self.history(metric)) else 0


def printed_json(output):
    return json.loads(re.search(r'(?s)\{\s*"episodes_explained".*?\}', output)[0])


def test_a_job_without_the_token_is_refused(cluster):
    submit = cluster.submission("explain", "s3://bucket/nothing")
    output = cluster.head.run(f"export RAY_AUTH_TOKEN=wrong; {submit}", code=1)
    assert re.search("(?i)authentication", output)


def test_output_in_the_temporary_working_folder_is_refused(cluster):
    output = cluster.head.run(cluster.submission("train", "relative"), code=1)
    assert "in the job's temporary working folder" in output
    assert "Traceback" not in output


def test_train_then_explain_then_find_nothing_to_do(cluster):
    data, run = "s3://bucket/first", cluster.head.run
    run(cluster.submission("train", data, f"{TINY} --set budget.env_steps=30000"))
    run(cluster.submission("evaluate", data, "--episodes 3"))
    explain = cluster.submission("explain", data, "--evaluations 256 --max-decisions 2")
    first, second = printed_json(run(explain)), printed_json(run(explain))

    assert (first["episodes_explained"], first["episodes_skipped"]) == (3, 0)
    assert (second["episodes_explained"], second["episodes_skipped"]) == (0, 3)
    assert first["report"] == f"{data}/episodes/explanation/report.html"
    summary, store = cluster.read_json(f"{data}/run", "summary.json"), Store(cluster, "teaming")
    (training,), (explanation,) = store.runs("run"), store.runs("explanation")
    assert training.info.status == explanation.info.status == "FINISHED"
    assert training.data.metrics["env_steps"] == summary["env_steps"] >= 30000
    assert training.data.metrics["updates"] == summary["updates"] > 0
    assert training.data.metrics["async/healthy_runners"] == 2
    assert explanation.data.tags["mlflow.parentRunId"] == training.info.run_id
    artifacts = cluster.folder / "mlflow/artifacts"
    assert list(artifacts.glob(f"*/{training.info.run_id}/artifacts/policy/*.safetensors"))
    assert list(artifacts.glob(f"*/{explanation.info.run_id}/artifacts/report.html"))


def test_credentials_in_uris_are_used_and_never_shown(cluster):
    options = f"?endpoint_override={HEAD}:8333&scheme=http"
    bare = "unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_ENDPOINT_URL"
    train = (
        f"rl-service train teaming {TINY} --set budget.env_steps=512 --set tracking.experiment=c"
    )
    output = cluster.head.run(
        f"{bare}; export MLFLOW_TRACKING_URI=http://me:{SECRET}@127.0.0.1:5000; "
        f"{train} --out 's3://{KEY}:{SECRET}@bucket/second/run{options}'"
    )
    output += (
        refusal := cluster.head.run(
            f"{bare}; rl-service sync 's3://{KEY}:{SECRET}-wrong@bucket/second/run{options}'",
            code=2,
        )
    )

    assert "s3://bucket/second/run" in refusal and "Traceback" not in refusal
    (run,) = Store(cluster, "c").runs("run")
    assert run.data.tags["run_folder"].startswith("s3://bucket/second/run")
    stored = [cluster.read_json("s3://bucket/second/run", f"{n}.json") for n in ("run", "summary")]
    assert SECRET not in output + json.dumps(stored)
    for file in (cluster.folder / "mlflow").rglob("*"):
        assert file.is_dir() or SECRET.encode() not in file.read_bytes(), file


def test_a_run_outlives_a_runner_a_node_mlflow_its_learner_and_its_driver(cluster):
    head, work, store = cluster.head, cluster.folder / "work", Store(cluster, "tag")
    for name in ("games", "envs"):  # the second must not hide ours
        (work / name).mkdir()
        (work / name / "__init__.py").touch()
    shutil.copy(ROOT / "examples/own_parallel_env.py", work / "games/tag.py")
    (work / "tag.yaml").write_text(OWN_GAME)
    log = cluster.folder / "jobs.log"

    def submit(settings):
        command = cluster.submission("train", "s3://bucket/third", settings)
        return head.start(command.replace("train teaming", "train tag.yaml"), log)

    def until(job, what, condition):
        wait_for(lambda: job.poll() is not None or condition(), what)
        assert job.poll() is None, log.read_text()

    def reported(job, runners, restarts):
        wanted = {"async/healthy_runners": runners, "async/runner_restarts": restarts}
        until(job, wanted, lambda: all(store.latest(k) == v for k, v in wanted.items()))

    def resumed_at():
        counts = re.findall(r"Resumed at ([\d,]+)", log.read_text())
        # The client prints the end of a failed job's log twice.
        return [int(count.replace(",", "")) for count in dict.fromkeys(counts)]

    job = submit("--set resources.learners=1 --set budget.env_steps=100000000")
    reported(job, runners=2, restarts=0)
    assert cluster.worker.processes("ray::TeamRunner")

    head.processes("ray::TeamRunner")[0].kill()
    for process in head.processes("mlflow server") + head.processes("mlflow.server"):
        process.kill()
    went_down = time.time()
    until(job, "the outage", lambda: "MLflow is out of reach" in log.read_text())
    cluster.start_mlflow()
    reported(job, runners=2, restarts=1)
    server = head.processes("mlflow.server")[0]
    reports = [each.timestamp / 1000 for each in store.history("updates")]
    assert any(went_down < each < server.create_time() for each in reports)  # sent late, not lost

    cluster.worker.power_off()
    reported(job, runners=1, restarts=2)
    updates = store.latest("updates")
    until(job, "more updates", lambda: store.latest("updates") > updates)

    head.processes("ray::_WrappedExecutable")[0].kill()
    assert job.wait(120) == 1
    assert "A learner failed. Continue from the last checkpoint with --resume" in log.read_text()

    reports = len(store.history("updates"))
    job = submit("--set resources.env_runners=0 --set budget.env_steps=100000000")
    until(job, "a checkpoint", lambda: len(store.history("updates")) > reports + 3)
    head.processes("bin/rl-service train")[0].kill()
    assert job.wait(120) == 1

    budget = store.history("updates")[-1].step + 500
    job = submit(f"--set resources.env_runners=0 --set budget.env_steps={budget}")
    assert job.wait(240) == 0, log.read_text()

    first, second = resumed_at()
    assert 0 < first < second
    summary, (run,) = cluster.read_json("s3://bucket/third/run", "summary.json"), store.runs("run")
    assert run.info.status == "FINISHED"
    assert run.data.metrics["env_steps"] == summary["env_steps"] >= budget
    assert summary["updates"] == (summary["env_steps"] - 64) // 16
    assert {each.value for each in store.history("async/dropped_fragments")} == {0}
