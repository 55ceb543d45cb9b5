"""docker-compose.yml, as Compose resolves it, and run as real processes in place of containers."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

import psycopg
import pytest
import redis

from tests.deployment.image import ROOT, image_environment, instructions
from tests.deployment.sites import HeldSite, assert_whole
from tests.support.processes import Process, eventually, free_port
from tests.support.servers import as_postgres_owner, postgres_program, program
from tests.support.service import WEBCLUSTER, Api, environment

SECRETS = {"POSTGRES_PASSWORD": "5a1f09", "REDIS_PASSWORD": "77c2be", "WEBCLUSTER_API_KEYS": "ann:e4d0a3"}


def compose_config(folder, values):
    """`docker-compose config` for a copy of .env.example with these values filled in."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    example = (ROOT / ".env.example").read_text()
    for name, value in values.items():
        example, found = re.subn(rf"(?m)^#?{name}=.*", f"{name}={value}", example)
        assert found == 1, name
    (folder / ".env").write_text(example)
    command = [program("docker-compose"), "config", "--format", "json"]
    env = {name: os.environ[name] for name in ("PATH", "HOME")}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    done = compose_config(tmp_path, SECRETS | {"WEBCLUSTER_ALLOW_NETWORKS": "127.0.0.1/32"})
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    done = compose_config(tmp_path, {name: value for name, value in SECRETS.items() if name != missing})
    assert done.returncode != 0
    assert missing in done.stderr


def test_only_the_api_is_published_and_only_to_this_machine(services):
    published = {
        name: [port["host_ip"] for port in s["ports"]] for name, s in services.items() if "ports" in s
    }
    assert published == {"api": ["127.0.0.1"]}


def test_passwords_reach_webcluster_only_inside_its_own_settings(services):
    for name, value in services["worker"]["environment"].items():
        assert name.startswith("WEBCLUSTER_") or value not in SECRETS.values()


def test_the_model_volume_is_where_the_image_caches_and_belongs_to_its_user(services):
    (volume,) = services["worker"]["volumes"]
    assert volume["target"] == image_environment()["HF_HOME"]
    ((user,),), setup = instructions("USER"), " ".join(instructions("RUN")[0])
    assert int(user) != 0
    assert re.search(rf"useradd --uid {user} .*(\b\w+) && install --directory --owner \1 .*\$HF_HOME", setup)


class Containers(ExitStack):
    """Runs each service's command, settings and health check. Only hosts, ports and folders are replaced."""

    def __init__(self, services, logs):
        super().__init__()
        self._logs = logs
        self.ports = {usual: str(free_port()) for usual in ("5432", "6379", "8000")}
        text = re.sub(r"(?<=@)(postgres|redis)(?=:)|0\.0\.0\.0", "127.0.0.1", json.dumps(services))
        self.services = json.loads(
            re.sub(r'(?<=[":])(5432|6379|8000)(?=["/])', lambda m: self.ports[m[0]], text)
        )
        self.running = {}

    def up(self):
        needs = {name: service.get("depends_on", {}) for name, service in self.services.items()}
        for name in TopologicalSorter(needs).static_order():
            for needed, terms in needs[name].items():
                if terms["condition"] == "service_healthy":
                    self.wait_until_healthy(needed)
                else:
                    assert self.running[needed][0].child.wait(60) == 0, self.running[needed][0].output
            replicas = self.services[name].get("deploy", {}).get("replicas", 1)
            self.running[name] = [self._start(name, replica) for replica in range(replicas)]

    def is_healthy(self, name):
        _, *command = self.services[name]["healthcheck"]["test"]
        return subprocess.run(command, env=self._environment(name), capture_output=True).returncode == 0

    def wait_until_healthy(self, name):
        def healthy():
            for process in self.running[name]:
                assert process.child.poll() is None, process.output
            return self.is_healthy(name)

        eventually(healthy, what=f"the health of {name}")

    def _environment(self, name):
        folders = [
            Path(sys.executable).parent,
            Path(postgres_program("pg_isready")).parent,
            os.environ["PATH"],
        ]
        return (
            environment() | self.services[name]["environment"] | {"PATH": os.pathsep.join(map(str, folders))}
        )

    def _start(self, name, replica):
        volume = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="webcluster-test-")))
        command, options = list(self.services[name]["command"]), {"cwd": volume}
        if name == "redis":
            command = [program(command[0]), *command[1:], "--bind", "127.0.0.1", "--port", self.ports["6379"]]
        if name == "postgres":
            options |= as_postgres_owner(volume)
            self._initialise_postgres(volume, options)
            command += ["-D", "data", "-h", "127.0.0.1", "-p", self.ports["5432"], "-k", volume]
        process = Process(
            command, self._logs / f"{name}-{replica}.log", env=self._environment(name), **options
        )
        self.callback(process.close)
        if name == "postgres":
            self.callback(process.stop, signal.SIGQUIT)  # its children leave the process group
        return process.start()

    def _initialise_postgres(self, volume, options):
        """What the image's entry point does with its variables."""
        env = self._environment("postgres")
        (volume / "password").write_text(env["POSTGRES_PASSWORD"])
        (volume / "password").chmod(0o644)
        login = ["-U", env["POSTGRES_USER"], "--pwfile", "password", "-A", "scram-sha-256"]
        options = options | {"env": env, "check": True, "capture_output": True, "text": True}
        subprocess.run(["initdb", "-D", "data", *login, "-E", "UTF8", "--no-locale", "--no-sync"], **options)
        create = f"CREATE DATABASE {env['POSTGRES_DB']}"
        subprocess.run(["postgres", "--single", "-F", "-D", "data", "postgres"], input=create, **options)


def test_its_commands_settings_and_health_checks_make_a_working_service(services, tmp_path, web):
    with Containers(services, tmp_path) as containers:
        containers.up()
        for name in services.keys() - {"migrate"}:
            containers.wait_until_healthy(name)

        stranger = Api(f"http://127.0.0.1:{containers.ports['8000']}")
        assert stranger.get("/jobs").status_code == 401
        api = stranger.with_token(SECRETS["WEBCLUSTER_API_KEYS"].removeprefix("ann:"))
        eventually(lambda: api.get("/readyz").json() == {"status": "ok", "workers": 2, "broker": "up"})
        assert_whole(api.run(urls=HeldSite(web, held=0).urls))

        with redis.Redis.from_url(
            containers.services["api"]["environment"]["WEBCLUSTER_BROKER_URL"]
        ) as broker:
            assert broker.config_get("appendonly", "maxmemory-policy") == {
                "appendonly": "yes",
                "maxmemory-policy": "noeviction",
            }
        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", containers.ports["6379"], retry=None).ping()
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(f"postgresql://webcluster@127.0.0.1:{containers.ports['5432']}/webcluster")

        for name in ("worker", "api", "redis"):
            assert [process.stop() for process in containers.running[name]] == [0] * len(
                containers.running[name]
            )
            assert not containers.is_healthy(name)

    logs = "".join(log.read_text() for log in tmp_path.glob("*.log"))
    assert not any(secret.removeprefix("ann:") in logs for secret in SECRETS.values())


def test_a_password_that_breaks_the_brokers_url_stops_the_start_without_showing_it(tmp_path):
    env = environment(data_dir=tmp_path, broker_url=f"redis://:open/sesame@127.0.0.1:{free_port()}/0")
    done = subprocess.run(
        [WEBCLUSTER, "api", "--port", "0"], env=env, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert "WEBCLUSTER_BROKER_URL" in done.stderr
    assert "open" not in done.stderr
