"""`webcluster run`, as a real process where the terminal matters and in this one where it doesn't."""

import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest
from click.testing import CliRunner

from tests.support.processes import eventually, free_port
from tests.support.service import WEBCLUSTER, environment
from tests.support.trees import planted_documents
from tests.support.web import hang, page, reply
from webcluster.cleaning import plain_text
from webcluster.outline import printable
from webcluster.schemas import JobOptions
from webcluster_cli.folder import read_folder
from webcluster_cli.run import run, update

TEXTS = ["sedan engine dealer price", "forest prey hunter river"] * 3
TABLE = "Owner;Title;Text\n" + "".join(f"=Zoë;Café {n};{text} w{n}\n" for n, text in enumerate(TEXTS))
QUICK = ["-k", "2", "--features", "lexical"]


@pytest.fixture
def invoke(service):
    def invoke(*arguments, file=TABLE, server=service.url):
        where = ["--server", server] if server else []
        return CliRunner().invoke(run, [*where, *map(str, arguments)], input=file, catch_exceptions=False)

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
    how_read, malformed, gone = done.stderr.splitlines()
    assert how_read.startswith("read as ")
    assert how_read.endswith("; 6 pages fetched")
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


@pytest.mark.parametrize(
    "file",
    [
        TABLE,
        json.dumps({"query": "engine", "name": "Mine", "documents": planted_documents(each=5)}),
        "\n".join(
            json.dumps(d | {"url": f"ann:secret@example.org/{d['id']}"}) for d in planted_documents(each=5)
        ),
    ],
    ids=["table", "request", "lines"],
)
def test_supplied_text_gives_the_same_with_no_service_as_with_one(invoke, file, monkeypatch):
    monkeypatch.setitem(sys.modules, "webcluster_cli.local", None)  # so that none can be started
    for form in ("table", "csv", "json"):
        arguments = ("-", *QUICK, "--fetch", "never", "--format", form)
        direct, served = (invoke(*arguments, file=file, **where) for where in ({"server": None}, {}))
        assert direct.stderr.splitlines() == served.stderr.splitlines()[1:]
        if form == "json":
            own = {"id", "timings", "created_at", "started_at", "finished_at"}
            found, wanted = json.loads(direct.stdout), json.loads(served.stdout)
            assert {name for name in wanted if found[name] != wanted[name]} == own
        else:
            assert direct.stdout == served.stdout


def test_supplied_text_loads_no_server_database_or_model():
    heavy = {"flask", "sqlalchemy", "celery", "requests", "onnxruntime", "huggingface_hub", "jinja2"}
    code = (
        "import sys; from webcluster_cli.main import main;"
        f"main(['run', '-', *{QUICK}], standalone_mode=False); print({heavy} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], input=TABLE, text=True)
    assert printed.endswith("6 clustered.\nset()\n")


def test_every_field_of_a_job_is_an_option_with_help():
    assert {option.name for option in run.params if getattr(option, "help", "")} > set(
        JobOptions.model_fields
    )


def test_an_ambiguous_file_is_told_the_option_that_settles_it(invoke):
    file = "First,Second\n" + "".join(f"https://a.example/{n},https://b.example/{n}\n" for n in range(5))
    for where in ({"server": None}, {}):
        assert "--field url=First" in invoke("-", "--fetch", "never", file=file, **where).stderr


def test_a_folder_is_read_here_and_its_bad_files_are_named(invoke, tmp_path):
    for folder in ("cats", ".git"):
        (tmp_path / folder).mkdir()
    names = ["a.html", "cats/b.HTM", "c.txt", "cats/d.md"]
    for name, text in zip([*names, ".git/e.txt", "f.png"], TEXTS, strict=True):
        text = f"{text} {name}. " * 20
        (tmp_path / name).write_text(page(name, text) if "htm" in name.lower() else text)
    (tmp_path / "torn.pdf").write_bytes(b"%PDF-1.4 and no more")
    result = invoke(tmp_path, *QUICK, "--strict", "-o", tmp_path / "out.json", server=None)
    job = json.loads((tmp_path / "out.json").read_text())
    assert sorted(sorted(cluster["ids"]) for cluster in job["clusters"]) == [names[::2], names[1::2]]
    assert (result.exit_code, result.stderr.count("skipped:"), "(torn.pdf)" in result.stderr) == (4, 1, True)
    assert "would be overwritten" in invoke(tmp_path / "out.json", "-o", tmp_path / "out.json").stderr


def test_a_job_on_a_server_is_updated_by_its_id_with_todays_file(invoke, service):
    job_id = invoke("-", *QUICK).stderr.split()[1]
    arguments = [job_id, "--server", service.url]
    mistyped = CliRunner().invoke(update, [job_id[1:], *arguments[1:]])
    assert (mistyped.exit_code, "no such job" in mistyped.stderr) == (2, True)
    assert "give today's file" in CliRunner().invoke(update, arguments).stderr
    result = CliRunner().invoke(update, [*arguments, "-"], input=f"{TABLE}Ann;Café 9;{TEXTS[0]} w9\n")
    assert "[+1]" in result.stdout
    assert result.stdout.endswith("Changes: 1 new document, 0 gone.\n")


def test_csv_keeps_the_files_own_columns(invoke):
    output = invoke("-", *QUICK, "--format", "csv", file=TABLE.encode("utf-16")).stdout_bytes
    heading, *rows = csv.reader(io.StringIO(output.decode("utf-8-sig")))
    assert heading == ["Owner", "Title", "Text", "cluster", "label", "score", "reason", "subcluster", "path"]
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
    assert printable("a\x1b]0;title\x07\x9b2J\r\nb\u202e") == "a2J b"
    documents = [{"title": f"[bold]x[/] :cat: {n}", "text": text} for n, text in enumerate(TEXTS)]
    assert "[bold]x[/] :cat: 0" in invoke("-", *QUICK, file=json.dumps(documents)).stdout


@pytest.mark.parametrize(
    ("arguments", "file", "code", "message"),
    [
        (["-"], "", 2, "the file is empty"),
        (["-"], "no links here", 2, "line 1: not a URL"),
        (["-", "-k", "0"], TABLE, 2, "k: "),
        (["-", "--option", "seed"], TABLE, 2, "NAME=VALUE"),
        ([], TABLE, 2, "give a SOURCE"),
        (["-", "--limit", "5"], TABLE, 2, "--limit applies to a site"),
        (["-", "-o", "report.pdf"], TABLE, 2, "end report.pdf in .html"),
        (["-", "-o", "absent/report.html"], TABLE, 2, "its folder is missing"),
        (["absent.txt"], TABLE, 2, "absent.txt"),
        (["-", *QUICK], TABLE + "Ann;;\n", 0, "line 8: no URL and no text"),
        (["-", *QUICK, "--strict"], TABLE + "Ann;;\n", 4, "line 8"),
    ],
    ids=range(11),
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
    # A shell ignores SIGINT for what it runs in the background, and children inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    variables = environment() | {"TERM": "xterm"}
    with subprocess.Popen(command, stderr=theirs, env=variables, preexec_fn=listen) as process:
        eventually(lambda: shows(b"reading") and shows(b"0/1"))
        process.send_signal(signal.SIGINT)
        eventually(lambda: shows(b"the job was cancelled"))
    os.close(ours)
    os.close(theirs)
    (job,) = [job for job in service.get("/jobs").json()["jobs"] if job["query"] == "interrupt me"]
    assert (process.returncode, job["status"]) == (130, "cancelled")


def test_markup_that_a_folders_page_is_about_stays_in_its_text(tmp_path):
    example = "A lesson\n<script>\nstart()\n</script>\n<div>Hello</div>"
    (tmp_path / "lesson.txt").write_text(example)
    (document,), _ = read_folder(tmp_path)
    assert plain_text(document["text"]) == example
