"""Test hosts: Linux namespaces with their own network and processes, and no route to anywhere."""

import subprocess
import time

import psutil

UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


class Host:
    """All its processes end with its first one, which in turn ends when this process does."""

    def __init__(self, address, variables, folder):
        self.address, self.folder = address, folder
        self.variables = {**variables, "NODE_IP": address}
        self._holder = subprocess.Popen(
            [*UNSHARE, "bash", "-c", "echo; read"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._holder.stdout.readline()
        (self._first,) = psutil.Process(self._holder.pid).children()
        self._started = []
        self.run(f"ip link set lo up && ip address add {address}/32 dev lo")

    def connect(self, other):
        ends = f"cable netns {self._first.pid} type veth peer name cable netns {other._first.pid}"
        subprocess.run(["ip", "link", "add", "name", *ends.split()], check=True)
        for one, peer in ((self, other), (other, self)):
            route = f"ip route add {peer.address} dev cable src {one.address}"
            one.run(f"ip link set cable up && {route}")

    def start(self, command, log):
        with log.open("ab") as file:
            process = subprocess.Popen(
                self._entering(command),
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        self._started.append(process)
        return process

    def run(self, command, code=0):
        """Returns what it printed. With `code=None`, any exit code will do."""
        done = subprocess.run(
            self._entering(command),
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert code in (None, done.returncode), done.stdout
        return done.stdout

    def listens(self, port):
        lines = self.run("cat /proc/net/tcp /proc/net/tcp6", code=None).splitlines()
        return any(f":{port:04X} " in line and " 0A " in line for line in lines)

    def processes(self, text):
        """Those of this host's own whose command line holds the text."""
        found = []
        for root in (self._first.pid, *(each.pid for each in self._started if each.poll() is None)):
            for process in psutil.Process(root).children(recursive=True):
                try:
                    if text in " ".join(process.cmdline()):
                        found.append(process)
                except psutil.NoSuchProcess:
                    continue
        return found

    def power_off(self):
        self._holder.stdin.close()  # its first process ends, and the kernel kills the others
        for process in (*self._started, self._holder):
            process.wait()

    def _entering(self, command):
        inside = ["nsenter", f"--target={self._first.pid}", "--net", "--pid", "--mount"]
        return [*inside, "bash", "-c", f'cd "$0" && {command}', str(self.folder)]


def wait_for(condition, what, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.25)
    return found
