"""One cluster for all tests: a head with MLflow and S3, and a worker, started as the docs say."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.cluster.hosts import UNSHARE, Host, wait_for

ROOT = Path(__file__).parents[2]
HEAD, WORKER = "10.213.0.1", "10.213.0.2"
KEY, SECRET = "test-key", "test-secret-4f1c"


def documented(text):
    """The one command in docs/cluster.md that holds the text."""
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/cluster.md").read_text())
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    (command,) = [line for line in lines if text in line]
    return command


class Cluster:
    def __init__(self, folder, head, worker):
        self.folder, self.head, self.worker = folder, head, worker

    def start(self):
        self.start_mlflow()
        identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
        s3_config = {"identities": [{**identity, "actions": ["Admin"]}]}
        (self.folder / "s3.json").write_text(json.dumps(s3_config))
        self.head.start(
            f"cd .. && mkdir s3 && weed server -dir=s3 -ip={HEAD} -master.telemetry=false "
            "-master.volumeSizeLimitMB=64 -volume.max=32 -s3 -s3.config=s3.json "
            '-s3.port.iceberg=0 -s3.localSocket="$TMPDIR/s3" -filer.localSocket="$TMPDIR/filer"',
            self.folder / "s3.log",
        )
        store = "--object-store-memory 200000000"
        self.head.start(
            f"{documented('export MLFLOW')}; {documented('start-head.sh')} --num-cpus 2 {store}",
            self.folder / "head.log",
        )
        self.wait_in_log("head.log", "Ray runtime started")
        # With temporary files of its own, the worker sees only what Ray sends it.
        self.worker.run('mount -t tmpfs tmpfs "$TMPDIR"')
        self.worker.start(
            f"cd / && {documented('ray start')} --num-cpus 1 {store}", self.folder / "worker.log"
        )
        self.wait_in_log("worker.log", "Ray runtime started")
        wait_for(lambda: self.head.listens(8333), "S3")
        self.python(
            "from pyarrow import fs; fs.S3FileSystem(allow_bucket_creation=True, "
            f"endpoint_override='http://{HEAD}:8333').create_dir('bucket')"
        )
        self.wait_in_log("mlflow.log", "Application startup complete")

    def start_mlflow(self):
        self.head.start(documented("start-mlflow.sh"), self.folder / "mlflow.log")

    def wait_in_log(self, name, text):
        wait_for(lambda: text in (self.folder / name).read_text(), f"{text!r} in {name}")

    def python(self, code):
        return self.head.run(f'python -c "{code}"')

    def read_json(self, folder, name):
        content = f"Folder('{folder}').read_bytes('{name}').decode()"
        return json.loads(self.python(f"from rl_service.storage import Folder; print({content})"))

    def submission(self, verb, data, more=""):
        command = documented(f"rl-service {verb}")
        return f"{documented('export RAY_API')}; DATA={data}; {command} {more}"


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for program in ("unshare", "nsenter", "ip", "weed"):
        if not shutil.which(program, path=path):
            pytest.skip(f"needs `{program}` on the PATH; see the end of docs/cluster.md")
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make network and process namespaces")

    folder = tmp_path_factory.mktemp("cluster")
    shutil.copytree(ROOT / "cluster", folder / "work/cluster")
    (folder / "home").mkdir()
    with contextlib.ExitStack() as stack:
        variables = {
            "PATH": path,
            "HOME": str(folder / "home"),
            "TMPDIR": stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")),  # a short path
            "HEAD_IP": HEAD,
            "MLFLOW_DATA": str(folder / "mlflow"),
            "AWS_ENDPOINT_URL": f"http://{HEAD}:8333",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
            "GLOO_SOCKET_IFNAME": "lo",
            "PYTHONUNBUFFERED": "1",
            "RAY_health_check_period_ms": "500",  # to notice a dead node sooner
        }
        hosts = []
        for address in (HEAD, WORKER):
            hosts.append(Host(address, variables, folder / "work"))
            stack.callback(hosts[-1].power_off)
        hosts[0].connect(hosts[1])
        found = Cluster(folder, *hosts)
        found.start()
        yield found
