"""What cannot run without a cloud or Kubernetes is read by Ray's own code, and by our own CLI."""

import json
import re
import shlex
from importlib import resources

import jsonschema
import pytest
import ray
import typer
import yaml
from ray.autoscaler._private.kuberay.autoscaling_config import (
    _derive_autoscaling_config_from_ray_cr,
)

from rl_service import load_config
from rl_service.cli import app
from tests.cluster.conftest import ROOT


def manifest(name):
    return yaml.safe_load((ROOT / "cluster" / name).read_text())


def gpu_workers(config):
    kinds = config["available_node_types"].values()
    return sum(each["max_workers"] for each in kinds if each["resources"].get("GPU"))


def test_the_autoscaler_config_fits_rays_schema():
    schema = json.loads((resources.files("ray.autoscaler") / "ray-schema.json").read_text())
    config = manifest("autoscaler.yaml")
    jsonschema.validate(config, schema)
    assert config["auth_mode"] == "token"
    assert gpu_workers(config) == 2


def test_rays_autoscaler_reads_the_kuberay_cluster():
    cluster = manifest("kubernetes/ray-cluster.yaml")
    cluster["metadata"]["namespace"] = "default"  # which Kubernetes fills in
    assert gpu_workers(_derive_autoscaling_config_from_ray_cr(cluster)) == 2
    assert cluster["spec"]["rayVersion"] == ray.__version__


@pytest.mark.parametrize(
    "name",
    [
        "kubernetes/train-rayjob.yaml",
        "kubernetes/explain-cronjob.yaml",
        "systemd/rl-service-explain.service",
    ],
)
def test_scheduled_commands_parse(name):
    text = (ROOT / "cluster" / name).read_text()
    if name.endswith("rayjob.yaml"):
        text = shlex.split(manifest(name)["spec"]["entrypoint"])[-1]
    commands = re.findall(r"rl-service (\w+[^&\]\n]*)", text.replace(",", ""))
    assert commands
    for verb, *arguments in map(shlex.split, commands):
        given = typer.main.get_command(app).commands[verb].make_context(verb, arguments).params
        if verb == "train":
            assert load_config(given["source"], given["settings"]).resources.gpus == 1
