"""`webcluster run`, as a real process where the terminal matters and in this one where it doesn't."""

import csv
import io
import json
import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest
from click.testing import CliRunner

from tests.support.processes import eventually, free_port
from tests.support.service import WEBCLUSTER, environment
from tests.support.web import hang, page, reply
from webcluster_cli.run import run
from webcluster_cli.run_output import printable

TEXTS = ["sedan engine dealer price", "forest prey hunter river"] * 3
TABLE = "Owner;Title;Text\n" + "".join(f"=Zoë;Café {n};{text} w{n}\n" for n, text in enumerate(TEXTS))
QUICK = ["-k", "2", "--features", "lexical"]


@pytest.fixture
def invoke(service):
    def invoke(*arguments, file=TABLE, server=service.url):
        return CliRunner().invoke(run, ["--server", server, *arguments], input=file, catch_exceptions=False)

    return invoke


def test_without_a_server_it_fetches_clusters_and_keeps_nothing(web, tmp_path):
    urls = [web.add(f"/{n}", page(f"Page {n}", f"{text} w{n}. " * 20)) for n, text in enumerate(TEXTS)]
    (scratch := tmp_path / "scratch").mkdir()
    done = subprocess.run(
        [WEBCLUSTER, "run", "-", "--format", "json", *QUICK],
        input="\n".join([*urls, "two words", web.url("/gone")]),
        env=environment(allow_networks="127.0.0.0/8", data_dir=scratch) | {"TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    job = json.loads(done.stdout)
    assert sorted(sorted(cluster["documents"]) for cluster in job["clusters"]) == [[0, 2, 4], [1, 3, 5]]
    malformed, gone = done.stderr.splitlines()
    assert malformed.startswith("skipped: line 7: not a URL")
    assert "404" in gone
    assert web.url("/gone") in gone
    assert (done.returncode, list(scratch.iterdir())) == (0, [])


def test_the_table_shows_each_cluster_and_its_documents(invoke):
    lines = invoke("-", *QUICK, "--top", "2").stdout.splitlines()
    assert lines[0].split() == ["#", "Size", "Label", "Keywords"]
    assert lines[1].split()[:2] == ["0", "3"]
    assert [line.split()[0] for line in lines[2:5]] == ["Café", "Café", "and"]
    assert lines[-1] == "Clusters: 2. Documents: 6 clustered."


def test_csv_keeps_the_files_own_columns(invoke):
    output = invoke("-", *QUICK, "--format", "csv", file=TABLE.encode("utf-16")).stdout_bytes
    heading, *rows = csv.reader(io.StringIO(output.decode("utf-8-sig")))
    assert heading == ["Owner", "Title", "Text", "cluster", "label", "score", "reason"]
    assert [row[:2] for row in rows] == [["'=Zoë", f"Café {n}"] for n in range(6)]


def test_options_reach_the_job_beside_the_files_own(invoke):
    request = json.dumps({"query": "old", "k": 3, "documents": [{"text": text} for text in TEXTS]})
    options = [
        "-q",
        "new",
        "--algorithm",
        "agglomerative",
        "--option",
        "linkage=average",
        "--option",
        "seed=1",
    ]
    job = json.loads(invoke("-", *QUICK, *options, "--format", "json", file=request).stdout)
    assert (job["query"], len(job["clusters"]), job["algorithm"]) == ("new", 2, "agglomerative")


def test_a_saved_reply_with_unusual_field_names(invoke):
    saved = json.dumps({"hits": [{"prose": text} for text in TEXTS]})
    assert "the hits have: prose" in invoke("-", file=saved).stderr
    assert "6 clustered" in invoke("-", *QUICK, "--field", "text=prose", file=saved).stdout


def test_a_search_with_no_hits(invoke):
    result = invoke("--backend", "stored", "--query", "xylophonist")
    assert (result.exit_code, result.stdout) == (0, "Clusters: 0. Documents: none found.\n")


def test_a_pages_text_cannot_steer_the_terminal(invoke):
    assert printable("a\x1b]0;title\x07\x9b2J\r\nb\u202e") == "a]0;title2J b"
    documents = [{"title": f"[bold]x[/] :cat: {n}", "text": text} for n, text in enumerate(TEXTS)]
    assert "[bold]x[/] :cat: 0" in invoke("-", *QUICK, file=json.dumps(documents)).stdout


@pytest.mark.parametrize(
    ("arguments", "file", "code", "message"),
    [
        (["-"], "", 2, "the file is empty"),
        (["-"], "no links here", 2, "line 1: not a URL"),
        (["-", "-k", "0"], TABLE, 2, "k: "),
        (["-", "--option", "seed"], TABLE, 2, "NAME=VALUE"),
        ([], TABLE, 2, "either a FILE"),
        (["absent.txt"], TABLE, 2, "absent.txt"),
        (["-", *QUICK], TABLE + "Ann;;\n", 0, "line 8: no URL and no text"),
        (["-", *QUICK, "--strict"], TABLE + "Ann;;\n", 4, "line 8"),
    ],
    ids=range(8),
)
def test_exit_codes(invoke, arguments, file, code, message):
    result = invoke(*arguments, file=file)
    assert result.exit_code == code
    assert message in result.stderr


def test_a_job_that_fails(invoke, web):
    result = invoke("-", file=web.url("/gone"))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "404" in result.stderr


def test_no_server_and_a_refused_token(invoke, web, monkeypatch):
    assert invoke("-", server=f"127.0.0.1:{free_port()}").exit_code == 3
    monkeypatch.setenv("WEBCLUSTER_TOKEN", "stale")
    problem = {"title": "Unauthorized", "status": 401, "detail": "Unknown key."}
    web.add("/jobs", reply(json.dumps(problem), "application/problem+json", 401))
    result = invoke("-", server=web.url())
    assert (result.exit_code, web.requests[0].headers["Authorization"]) == (3, "Bearer stale")
    assert "WEBCLUSTER_TOKEN" in result.stderr


def test_a_terminal_sees_progress_and_ctrl_c_cancels_the_job(service, web, tmp_path):
    (tmp_path / "list").write_text(web.add("/", hang))
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    shown = bytearray()

    def shows(text):
        with suppress(BlockingIOError):
            shown.extend(os.read(ours, 2**16))
        return text in shown

    command = [WEBCLUSTER, "run", tmp_path / "list", "--server", service.url, "-q", "interrupt me"]
    with subprocess.Popen(command, stderr=theirs, env=environment() | {"TERM": "xterm"}) as process:
        eventually(lambda: shows(b"reading") and shows(b"0/1"))
        process.send_signal(signal.SIGINT)
        eventually(lambda: shows(b"the job was cancelled"))
    os.close(ours)
    os.close(theirs)
    (job,) = [job for job in service.get("/jobs").json()["jobs"] if job["query"] == "interrupt me"]
    assert (process.returncode, job["status"]) == (130, "cancelled")
