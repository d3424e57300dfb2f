"""Against an embedded store. tests/cluster kills a real server."""

import json
import uuid

import pytest
from mlflow import MlflowClient

from rl_service import UserError
from rl_service.storage import Folder
from rl_service.tracking import Destination, Tracker, deliver_backlog, tracker
from rl_service.tracking.delivery import Courier


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(tracker, "_RETRY_SECONDS", 0.01)


@pytest.fixture
def destination(tracking_uri):
    return Destination(tracking_uri, uuid.uuid4().hex)


def only_run(destination):
    client = MlflowClient(destination.uri)
    (run,) = client.search_runs(
        [client.get_experiment_by_name(destination.experiment).experiment_id]
    )
    return run, [each.value for each in client.get_metric_history(run.info.run_id, "score")]


def record(destination, folder, scores=(1, 2, 3), **params):
    folder.write_bytes("notes.txt", b"")
    with Tracker(destination, folder) as tracking:
        tracking.start("key", "run", params=params)
        for score in scores:
            tracking.artifacts("key", ["notes.txt"])
            tracking.metrics("key", {"score": score}, score)
        tracking.end("key")


def test_a_second_start_continues_the_run_and_keeps_changed_parameters(destination, tmp_path):
    record(destination, Folder(tmp_path), [1], budget=10, source="s3://me:hunter2@bucket/run")
    record(destination, Folder(tmp_path), [2], budget=20)
    run, scores = only_run(destination)
    assert scores == [1, 2]
    assert run.data.params == {"budget": "10", "source": "s3://bucket/run"}
    assert run.data.tags["resumed.budget"] == "20"


def test_what_an_outage_held_back_is_sent_once(destination, tmp_path, monkeypatch, quick_cli):
    def refuse(*_):
        raise ConnectionError("http://me:hunter2@host is down")

    with monkeypatch.context() as outage:
        outage.setattr(Courier, "deliver", refuse)
        outage.setattr(tracker, "_PATIENCE_SECONDS", 0.1)
        record(destination, Folder(tmp_path))
        with pytest.raises(UserError, match="still in"):
            deliver_backlog(Folder(tmp_path))
    backlog = (tmp_path / tracker.BACKLOG).read_bytes()

    assert "Sent 8 records" in quick_cli("sync", tmp_path).stdout
    assert "Nothing is waiting" in quick_cli("sync", tmp_path).stdout
    (tmp_path / tracker.BACKLOG).write_bytes(backlog)  # as after a kill just before its deletion
    deliver_backlog(Folder(tmp_path))
    run, scores = only_run(destination)
    assert (run.info.status, scores) == ("FINISHED", [1, 2, 3])


def test_a_stored_address_is_not_contacted_unasked(tmp_path, monkeypatch):
    backlog = {"uri": "http://127.0.0.1:9", "experiment": "a", "events": []}
    (tmp_path / tracker.BACKLOG).write_text(json.dumps(backlog))
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    with pytest.raises(UserError, match="set MLFLOW_TRACKING_URI"):
        deliver_backlog(Folder(tmp_path))


def test_a_broken_artifact_store_holds_back_no_metric(destination, tmp_path, caplog):
    (tmp_path / "file").touch()
    artifacts = (tmp_path / "file/artifacts").as_uri()
    MlflowClient(destination.uri).create_experiment(destination.experiment, artifacts)
    record(destination, Folder(tmp_path))
    run, scores = only_run(destination)
    assert (run.info.status, scores) == ("FINISHED", [1, 2, 3])
    assert "MLflow takes no files" in caplog.text
