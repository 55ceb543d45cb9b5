import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.planted import planted
from tests.support.web import LOOPBACK, page
from webcluster_cli.evaluate import evaluate

LABELS = ["bière", "bière", "records", "records", "actor", "bière"]
URLS = [f"https://example.org/{n}" for n in range(6)]
CASE = {
    "id": "7",
    "query": "guinness",
    "documents": [{"url": url, "label": label} for url, label in zip(URLS, LABELS, strict=True)],
}
JOB = {
    "status": "succeeded",
    "query": "Guinness",
    "clusters": [{"id": 0, "label": "Stout", "documents": [1, 0]}, {"id": 1, "documents": [2, 3, 5]}],
    "unclustered": [4],
    "skipped": [],
}
FILES = {
    "g.links": "\n".join(URLS),
    "g.ans": "\n".join(["3", *LABELS]),
    "clusters.out": "0\n0\n1\n1\n-1\n1\n",
    "job.json": json.dumps(JOB, indent=2),
    "one.jsonl": json.dumps(CASE, ensure_ascii=False),
    "two.jsonl": f"{json.dumps(CASE | {'id': '1', 'query': 'other', 'documents': []})}\n{json.dumps(CASE)}\n",
    "flat.jsonl": "\n".join(map(json.dumps, CASE["documents"])),
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        write(name, text)


def write(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return name


def invoke(*arguments):
    return CliRunner().invoke(evaluate, arguments, catch_exceptions=False)


def report(*arguments):
    result = invoke(*arguments, "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("answers", ["g.ans", "g.links", "g.links g.ans", "one.jsonl", "flat.jsonl"])
@pytest.mark.parametrize("clustering", ["job.json", "clusters.out"])
def test_every_form_gives_the_same_scores(answers, clustering):
    found = report(clustering, *answers.split())
    assert [found[name] for name in ("accuracy", "baseline", "ari", "nmi")] == pytest.approx(
        [4 / 6, 0.5, 0.318, 0.685], abs=0.001
    )
    assert [(d["index"], d["url"], d["taken_for"]) for d in found["cases"][0]["misplaced"]] == [
        (4, URLS[4], None),
        (5, URLS[5], "records"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("names", [("g.links", "g.ans", "job.json"), ("one.jsonl", "clusters.out")])
def test_files_as_windows_saves_and_renames_them(names, encoding):
    for n, name in enumerate(names):
        Path(f"saved{n}.txt").write_text(FILES[name], encoding=encoding, newline="\r\n")
    saved, clean = report(*(f"saved{n}.txt" for n in range(len(names)))), report(*names)
    assert saved["cases"][0]["misplaced"] == clean["cases"][0]["misplaced"]


def test_the_table_lists_the_misplaced():
    lines = invoke("g.ans", "job.json").stdout.splitlines()
    assert lines[1].split()[-4:] == ["66.7%", "50.0%", "0.318", "0.685"]
    assert lines[-1].strip() == f"5  bière, but in cluster 1 (records): {URLS[5]}"


def test_a_title_cannot_drive_the_terminal():
    documents = [document | {"title": "a\x1b]0;x\x07\nb"} for document in CASE["documents"]]
    output = invoke(write("t.jsonl", CASE | {"documents": documents}), "job.json").stdout
    assert ": a b https" in output


def test_a_job_finds_its_case_by_the_query():
    assert [case["id"] for case in report("two.jsonl", "job.json")["cases"]] == ["7"]


def test_skipped_documents_are_not_scored():
    (case,) = report("g.ans", write("s.json", JOB | {"unclustered": [], "skipped": [4]}))["cases"]
    assert (case["judged"], case["skipped"], case["accuracy"]) == (5, 1, 0.8)


def test_labelled_documents_are_clustered_without_fetching(web):
    documents = [
        {"url": web.add(f"/{n}", page("Bees")), "title": d.title, "snippet": d.text, "label": label}
        for n, (d, label) in enumerate(zip(*planted(), strict=True))
    ]
    name = write("j.jsonl", "\n".join([json.dumps({"query": "jaguar", "documents": documents})] * 2))
    assert report(name, "--algorithm", "seeded-kmeans", "--known-k", "--option", "seed=2")["accuracy"] == 1
    assert report(name, "--features", "lexical", "-k", "2")["accuracy"] == pytest.approx(2 / 3)
    assert "mean" in invoke(name, "--features", "lexical").stdout
    assert not web.requests


def test_saved_pages_are_read():
    Path("pages").mkdir()
    documents, labels = planted()
    for n, document in enumerate(documents):
        Path(f"pages/{n}.html.gz").write_bytes(gzip.compress(page(document.title, document.text).encode()))
    case = {"documents": [{"page": f"{n}.html", "label": label} for n, label in enumerate(labels)]}
    assert report(write("p.jsonl", case), "--features", "lexical", "--known-k")["accuracy"] == 1


def test_links_are_fetched_and_clustered(web):
    documents, labels = planted()
    urls = [web.add(f"/{n}", page(d.title, d.text)) for n, d in enumerate(documents)]
    write("jaguar.links", "\n".join([*urls, web.url("/gone")]))
    write("jaguar.ans", "\n".join(["3", *labels, "car"]))
    command = "from webcluster_cli.evaluate import evaluate; evaluate()"
    arguments = ["jaguar.links", "-q", "jaguar", "--features", "lexical", "--known-k", "--format", "json"]
    environment = os.environ | {"WEBCLUSTER_ALLOW_NETWORKS": LOOPBACK}
    output = subprocess.check_output([sys.executable, "-c", command, *arguments], env=environment, timeout=60)
    (case,) = json.loads(output)["cases"]
    assert (case["judged"], case["skipped"], case["accuracy"]) == (24, 1, 1)


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        ("job.json", "", "no file holds answers"),
        ("x.ans", "1\na", "nothing to score"),
        ("g.ans missing.out", "", "missing.out: No such file"),
        ("g.ans x.out", "0\n1", "6 documents but its clustering has 2"),
        ("g.ans job.json clusters.out", "", "one file of each kind"),
        ("g.ans job.json -k 3", "", "no use"),
        ("one.jsonl g.ans", "", "leave it out"),
        ("one.jsonl", "", "URLs are not fetched"),
        ("one.jsonl -k 0", "", "k: "),
        ("two.jsonl clusters.out", "", "--case"),
        ("two.jsonl job.json --case nine", "", "no case has"),
        ("g.ans x.json", JOB | {"status": "failed"}, "status is failed"),
        ("g.ans x.json", JOB | {"unclustered": [3]}, "exactly once"),
        ("x.jsonl", '{"documents": []}\n{"documents": [}\n', "line 2 is not valid JSON"),
        ("x.jsonl", "[1]", "not a JSON object"),
        ("x.jsonl", "[]", "nothing to score"),
        ("x.jsonl", [{"label": "beer"}, {"label": "Beer"}], "differ only in case"),
        ("x.jsonl", [{"label": "a", "page": "../g.ans"}], "bare name"),
        ("x.jsonl", [{"label": "a", "page": "1.html"}], "can't be read"),
        ("x.jsonl --features cidf", [{"label": "a", "title": "b"}], "query: "),
    ],
)
def test_bad_input_names_the_cause(arguments, content, message):
    for name in arguments.split():
        if name.startswith("x."):
            write(name, content)
    result = invoke(*arguments.split())
    assert result.exit_code == 2
    assert message in result.stderr
