"""Installs each peer in its own virtual environment, and runs a library's measurements there."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from importlib.metadata import version
from pathlib import Path

PEERS = {
    "agilerl": ["agilerl==2.58.0", "peft==0.21.0", "transformers==5.14.1"],
    "xuance": ["xuance==1.4.4"],
    "benchmarl": ["benchmarl==1.5.2"],
    "rllib": [],
}
HOME = Path(sys.prefix) / "peers"
_OFFLINE = {"WANDB_MODE": "disabled", "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
_QUIET = {"TQDM_DISABLE": "1", "SDL_VIDEODRIVER": "dummy", "PYTHONWARNINGS": "ignore"}


def python_of(library: str) -> Path:
    """A peer's environment lies over ours, so that all use one torch, mpe2 and `teaming`."""
    if not PEERS.get(library):
        return Path(sys.executable)
    home = HOME / library
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        venv.create(home, clear=True)
        packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
        ours = sysconfig.get_path("purelib")
        (packages / "ours.pth").write_text(f"import site; site.addsitedir({ours!r})\n")
        wanted = [*PEERS[library], f"torch=={version('torch')}"]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *wanted], check=True)
        (home / "installed").touch()
    return python


def measure(library: str, cases: list[str], seconds: float) -> dict[str, dict]:
    script = Path(__file__).with_name("one_library.py")
    with tempfile.TemporaryDirectory() as scratch:
        private = {"MLFLOW_TRACKING_URI": f"sqlite:///{scratch}/mlflow.db"}
        done = subprocess.run(
            [python_of(library), script, library, str(seconds), *cases],
            cwd=scratch,
            env={**os.environ, **_OFFLINE, **_QUIET, **private},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"{library} failed:\n{done.stderr[-3000:]}")
        return json.loads(Path(scratch, "figures.json").read_text())
