"""Throwaway Redis and PostgreSQL servers on free ports."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.support.processes import Process, free_port


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    return found or pytest.skip(f"{name} is not installed")


def postgres_program(name):
    return program(name, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))


def as_postgres_owner(folder):
    """Popen's options for running PostgreSQL in `folder`: it refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    shutil.chown(folder, "nobody")
    return {"user": "nobody", "cwd": folder}


class Redis(Process):
    """Keeps nothing on disk, so it restarts empty."""

    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        command = [
            program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            self.port,
            "--save",
            "",
            "--dir",
            folder,
        ]
        super().__init__(command, folder / "redis.log", self._answers)

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Postgres(Process):
    def __init__(self, folder):
        user, data = as_postgres_owner(folder), folder / "data"
        initdb = [postgres_program("initdb"), "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8"]
        subprocess.run([*initdb, "--no-sync", "--no-locale"], check=True, capture_output=True, **user)
        self.port = free_port()
        command = [postgres_program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", self.port, "-k", folder]
        super().__init__([*command, "-N", 300], folder / "postgres.log", self._answers, **user)

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def crash(self):
        """Stops with no checkpoint and no goodbye, so that the next start must recover."""
        self.stop(signal.SIGQUIT)

    def _answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def running(kind):
    with tempfile.TemporaryDirectory(prefix="webcluster-test-") as folder:
        server = kind(Path(folder))
        try:
            yield server.start()
        finally:
            server.stop(signal.SIGQUIT if kind is Postgres else signal.SIGKILL)
