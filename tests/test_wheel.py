"""The wheel holds the whole product, and works with the checkout out of reach."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("envs", "policies", "explainers", "rl_service")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = ["pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "--no-index", "."]
    subprocess.run([sys.executable, "-m", *build], cwd=source, check=True)
    return next(source.glob("*.whl"))


def test_it_holds_every_file_of_the_packages(wheel):
    files = [path for name in PACKAGES for path in (ROOT / name).rglob("*") if path.is_file()]
    wanted = {str(path.relative_to(ROOT)) for path in files if "__pycache__" not in path.parts}
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name
    } == wanted


def test_it_trains_and_explains_in_an_awkward_folder(wheel, tiny_teaming, tmp_path):
    installed, work = tmp_path / "安装 目录", tmp_path / "我的 项目"
    zipfile.ZipFile(wheel).extractall(installed)
    (work / "envs").mkdir(parents=True)
    (work / "envs/__init__.py").write_text("raise SystemExit('the wrong envs')")
    (work / "tiny.yaml").write_text(tiny_teaming.model_dump_json(exclude_unset=True))
    # With -S no .pth file is read, so the editable checkout cannot stand in for a missing file.
    paths = os.pathsep.join([str(installed), sysconfig.get_path("purelib")])
    for line in (
        "train tiny.yaml --out run",
        "evaluate run --episodes 2 --record episodes",
        "explain episodes --workers 0",
    ):
        command = [sys.executable, "-S", "-m", "rl_service", *line.split()]
        subprocess.run(command, cwd=work, env={**os.environ, "PYTHONPATH": paths}, check=True)
    assert list(work.rglob("*.html"))


def test_rays_workers_start_from_a_python_in_an_awkward_folder(tmp_path):
    (tmp_path / "安装 目录").symlink_to(sys.prefix)
    code = (
        "import os, ray, rl_service\n"
        "with rl_service.ray_session():\n"
        "    assert ray.get(ray.remote(lambda: os.getpid()).remote(), timeout=90) != os.getpid()"
    )
    subprocess.run([tmp_path / "安装 目录/bin/python", "-c", code], check=True)
