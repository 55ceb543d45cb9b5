"""What the Dockerfile and .dockerignore say, for the tests that stand in for a Docker engine."""

import shlex
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def instructions(name):
    """The words after each of the Dockerfile's instructions of this name."""
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith(f"{name} ")]


def image_environment():
    return dict(word.split("=", 1) for words in instructions("ENV") for word in words)


def copy_build_context(folder):
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    folder.mkdir()
    for name in (rule[1:] for rule in rules if rule.startswith("!")):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder)
    return folder
