import re
import runpy
import shlex
from pathlib import Path

import pytest
import yaml

from rl_service import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_reference_pages_match_the_code():
    for page, text in runpy.run_path(ROOT / "docs/write_reference.py")["pages"]().items():
        assert page.read_text() == text, "run python docs/write_reference.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()


def test_the_training_page_runs(quick_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    Path("tag.yaml").write_text(*blocks("training.md", "yaml"))
    for line in "".join(blocks("training.md", "sh")).splitlines():
        quick_cli(*shlex.split(line)[1:])
    assert Path("runs/tag.onnx").exists()
    assert list(Path("runs/tag/episodes").rglob("*.html"))

    names = {}
    exec(*blocks("training.md", "python"), names)
    assert set(names["actions"]) == {"chaser_0", "chaser_1"}
    assert names["result"].win_rate > 0.9


def test_the_algorithms_pages_config_loads():
    config = load_config(yaml.safe_load(*blocks("algorithms.md", "yaml")))
    assert config.algorithm.teams["agent"]["name"] == "dddqn"
