"""`webcluster run` on 100 snippets, beside the checkout that BASELINE_CHECKOUT names, if it is set."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.checkouts import BASELINE, python_path
from benchmarks.speed.harness import Stopwatch, as_request, duration, heading, row
from benchmarks.suites import load_suite
from tests.support.samples import ROOT
from tests.support.service import environment

LISTS = 9
_COMMAND = [sys.executable, "-c", "from webcluster_cli.main import main; main()"]


def run(data):
    checkouts = [ROOT, BASELINE] if BASELINE else [ROOT]
    heading(f"Median of {LISTS} lists", "Time", *["Baseline", "Faster by"] * (len(checkouts) - 1))
    with TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.json") for number in range(LISTS)]
        for file, case in zip(files, load_suite(data, "ambient"), strict=False):
            file.write_text(json.dumps(as_request(case)))
        commands = {
            "`run`, lexical": [["run", file, "--features", "lexical"] for file in files],
            "`run`, default features": [["run", file] for file in files],
            "`--help`": [["--help"]] * LISTS,
        }
        for name, runs in commands.items():
            timed = Stopwatch()
            for checkout in checkouts:
                _command(checkout, runs[0], folder)  # compiles its modules, as an installation does
            for arguments in runs:
                for checkout in checkouts:
                    with timed(checkout):
                        _command(checkout, arguments, folder)
            ours, *others = (timed[checkout] for checkout in checkouts)
            row(
                name,
                duration(ours),
                *(cell for old in others for cell in (duration(old), f"{old / ours:.1f}x")),
            )


def _command(checkout, arguments, folder):
    settings = environment() | {
        "PYTHONPATH": python_path(checkout),
        "PYTHONPYCACHEPREFIX": f"{folder}/bytecode",
        "PYTHONDONTWRITEBYTECODE": "",
    }
    subprocess.run([*_COMMAND, *arguments], env=settings, cwd=folder, check=True, capture_output=True)
