"""An installed copy, with only its declared dependencies, runs away from the checkout."""

import subprocess
import sys
from contextlib import closing

import pytest
from uv import find_uv_bin

from tests.deployment.image import ROOT, copy_build_context
from tests.deployment.sites import HeldSite, assert_whole
from tests.support.processes import Process, free_port
from tests.support.service import Api, environment

STATIC = ROOT / "services/api/webcluster_api/static"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr


def uv(*arguments):
    run(find_uv_bin(), "--system-certs", *arguments)


def wheel(folder):
    """Built from the files that the image is built from."""
    uv(
        "build",
        "--wheel",
        "--python",
        sys.executable,
        "--out-dir",
        folder,
        copy_build_context(folder / "context"),
    )
    (built,) = folder.glob("*.whl")
    return built


def git_url(folder):
    """The work tree as it would be committed, so that a file which .gitignore hides is missed here too."""
    repository = folder / "repository.git"
    run("git", "init", "--bare", repository)
    git = ["git", "--git-dir", repository, "--work-tree", ROOT, "-c", "commit.gpgsign=false"]
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All", cwd=ROOT)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_serves_the_web_page_and_runs_jobs(source, tmp_path, web):
    venv, port = tmp_path / "venv", free_port()
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "-c", ROOT / "constraints.txt", source(tmp_path))
    api = Api(f"http://127.0.0.1:{port}")
    env = environment(data_dir=tmp_path / "data", allow_networks="127.0.0.1/32")
    env.pop("PYTHONPATH", None)
    command = [venv / "bin/webcluster", "serve", "--port", port]

    with closing(Process(command, tmp_path / "serve.log", api.answers, env=env, cwd=tmp_path)) as server:
        server.start()
        for path in ("/", "/docs", "/docs/swagger-ui-bundle.js", "/openapi.json"):
            assert api.get(path).status_code == 200, path
        for file in filter(lambda path: path.is_file(), STATIC.rglob("*")):
            assert api.get(f"/static/{file.relative_to(STATIC)}").content == file.read_bytes(), file
        example = api.run(**api.get("/static/example.json").json())
        assert_whole(example)
        assert len(example["clusters"]) > 1
        assert_whole(api.run(urls=HeldSite(web, held=0).urls))
