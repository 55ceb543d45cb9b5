"""The real service, as real processes, in either deployment."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import requests

from tests.support.processes import Process, eventually, free_port

WEBCLUSTER = Path(sys.executable).with_name("webcluster")


def environment(**settings):
    """This process's environment with no WEBCLUSTER_ settings but these."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("WEBCLUSTER_")}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of the many starts compiles the source anew
    return inherited | {f"WEBCLUSTER_{name.upper()}": str(value) for name, value in settings.items()}


def clustering_process(worker):
    """The child process in which a worker runs costly clusterings, if it has one."""
    for child in psutil.Process(worker.pid).children():
        with suppress(psutil.NoSuchProcess):
            if "webcluster_worker.isolation.child" in child.cmdline():
                return child
    return None


class Api:
    """Plain HTTP calls, so that tests see what any client would."""

    def __init__(self, url, token=None):
        self.url = url
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def with_token(self, token):
        return Api(self.url, token)

    def request(self, method, path, headers=None, **options):
        return requests.request(
            method, self.url + path, headers=self.headers | (headers or {}), timeout=90, **options
        )

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, json=None, **options):
        return self.request("POST", path, json=json, **options)

    def delete(self, path):
        return self.request("DELETE", path)

    def submit(self, path="/jobs", **fields):
        answer = self.post(path, fields)
        assert answer.status_code == 202, answer.text
        return answer.json()["id"]

    def job(self, job_id, wait=0):
        answer = self.get(f"/jobs/{job_id}?wait={wait}")
        assert answer.status_code == 200, answer.text
        return answer.json()

    def ended(self, job_id):
        job = self.job(job_id, wait=60)
        assert job["finished_at"], job
        return job

    def run(self, path="/jobs", **fields):
        """Submits a job, and returns it once it has succeeded."""
        job = self.ended(self.submit(path, **fields))
        assert job["status"] == "succeeded", job["error"]
        return job

    def documents(self, job_id):
        return self.get(f"/jobs/{job_id}/documents?limit=10000").json()["documents"]

    def answers(self, path="/readyz"):
        try:
            return self.get(path).ok
        except requests.ConnectionError:
            return False


class Service(Api):
    """`server` is the process that listens; `workers` are the separate ones, if any."""

    def __init__(self, folder, settings):
        self.port = free_port()
        super().__init__(f"http://127.0.0.1:{self.port}")
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.settings = {"data_dir": self.folder / "data", "allow_networks": "127.0.0.0/8", **settings}
        self.workers = []
        self._processes = []

    def process(self, *arguments, ready=lambda: True):
        log = self.folder / f"{arguments[0]}-{len(self._processes)}.log"
        env = environment(**self.settings)
        self._processes.append(Process([WEBCLUSTER, *arguments], log, ready, env=env, cwd=self.folder))
        return self._processes[-1]

    def command(self, *arguments):
        """Runs a command to its end with the service's settings, and returns what it printed."""
        done = subprocess.run(
            [WEBCLUSTER, *arguments], env=environment(**self.settings), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @property
    def logs(self):
        return "".join(process.output for process in self._processes if process.child)

    def close(self):
        for process in self._processes:
            process.close()


@contextmanager
def start_service(folder, **settings):
    """`webcluster serve`, allowed to fetch from loopback. Settings go by their names in Settings."""
    with ExitStack() as stack:
        service = Service(folder, settings)
        stack.callback(service.close)
        service.server = service.process("serve", "--port", service.port, ready=service.answers).start()
        yield service


@contextmanager
def start_production(folder, redis, postgres, workers=2, **settings):
    """`webcluster api` and separate workers, on a new database."""
    with ExitStack() as stack:
        service = Service(
            folder, {"broker_url": redis.url, "database_url": postgres.new_database(), **settings}
        )
        stack.callback(service.close)
        service.command("migrate")
        service.workers = [service.process("worker").start() for _ in range(workers)]
        service.server = service.process(
            "api", "--port", service.port, ready=lambda: service.answers("/healthz")
        )
        service.server.start()
        eventually(
            lambda: service.get("/readyz").json().get("workers", 0) == workers, what="the workers' start"
        )
        yield service
