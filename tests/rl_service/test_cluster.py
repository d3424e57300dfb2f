"""Choices that are made before any Ray starts."""

import shutil
from pathlib import Path

import pytest
import ray

from rl_service import UserError, cluster, evaluate, train
from rl_service.config.schema import Resources
from rl_service.jobs import own_working_folder, reenter_working_folder
from rl_service.storage import Folder
from rl_service.tracking import destination_for


@pytest.fixture
def job_folder(tmp_path, monkeypatch):
    folder = tmp_path / "session/runtime_resources/working_dir_files/_ray_pkg_1"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize("out", [None, "run", "sub/../run"])
def test_a_run_in_a_jobs_working_folder_is_refused(job_folder, tiny_teaming, out):
    with pytest.raises(UserError, match="temporary working folder"):
        train(tiny_teaming, out)
    assert not list(job_folder.iterdir())


def test_episodes_in_a_jobs_working_folder_are_refused(teaming_run, job_folder):
    with pytest.raises(UserError, match="temporary working folder"):
        evaluate(teaming_run, record="episodes", episodes=1)


@pytest.mark.parametrize("uri", ["", "sqlite:///mlflow.db"])
def test_a_database_in_a_jobs_working_folder_is_refused(job_folder, monkeypatch, uri):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(UserError, match="Set MLFLOW_TRACKING_URI to a server"):
        destination_for(Folder("mock:///run"), "teaming")


def unpack_anew(folder):
    shutil.rmtree(folder)
    folder.mkdir()


def test_a_driver_keeps_its_files_when_another_node_unpacks_them(job_folder, tiny_teaming):
    Path("game.py").write_text("mine")
    with own_working_folder():
        unpack_anew(job_folder)
        assert (Path.cwd() / "game.py").read_text() == "mine"
        with pytest.raises(UserError, match="temporary working folder"):
            train(tiny_teaming, "run")
    assert list(job_folder.parent.iterdir()) == [Path.cwd()] == [job_folder]


def test_a_worker_enters_its_folder_again(job_folder, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(job_folder))
    unpack_anew(job_folder)
    reenter_working_folder()
    assert Path.cwd() == job_folder


def test_the_job_servers_address_is_not_taken_for_a_cluster(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:8265")
    with pytest.raises(UserError, match="ray job submit"), cluster.ray_session():
        pass


def test_a_learner_must_fit_on_one_node(monkeypatch):
    nodes = [{"Alive": True, "Resources": {"CPU": 2, "GPU": gpus}} for gpus in (0, 1)]
    monkeypatch.setenv(cluster.AUTOSCALING_VARIABLE, "0")
    monkeypatch.setattr(ray.util, "get_current_placement_group", lambda: None)
    monkeypatch.setattr(ray, "nodes", lambda: nodes)
    for name in ("cluster_resources", "available_resources"):
        monkeypatch.setattr(ray, name, lambda: {"CPU": 4, "GPU": 1})
    cluster.require_resources(Resources(learners=1, gpus=1, threads=2, env_runners=2))
    with pytest.raises(UserError, match="1 × 3 CPUs and a GPU, each set on one node"):
        cluster.require_resources(Resources(learners=1, gpus=1, threads=3))
