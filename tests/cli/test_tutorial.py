"""The tutorial's commands, taken from the page and run in turn against a site on loopback."""

import os
import re
import subprocess
from contextlib import closing

from bs4 import BeautifulSoup

from tests.support.exports import sheet_of
from tests.support.processes import Process, free_port
from tests.support.samples import ROOT
from tests.support.service import WEBCLUSTER, Api, environment
from tests.support.trees import planted_documents
from tests.support.web import LOOPBACK, page, reply


def publish(web, documents):
    for document in documents:
        text = f"{document['snippet']}. " * 6
        web.add(f"/guide/{document['id']}", page(document["title"], text))
    links = "".join(f'<a href="{document["id"]}">{document["title"]}</a> ' for document in documents)
    web.add("/guide/", page("Contents", links))


def test_from_a_site_to_a_report_and_next_weeks_update(web, tmp_path):
    port = free_port()
    tutorial = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    tutorial = tutorial.replace("https://docs.example.org/", web.url()).replace("8000", str(port))
    run, serve, export, update = re.findall(r"```sh\n(.*?)\n```", tutorial, re.DOTALL)
    env = environment(allow_networks=LOOPBACK) | {"PATH": f"{WEBCLUSTER.parent}:{os.environ['PATH']}"}

    def shell(command, code=0):
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done.stdout + done.stderr

    publish(web, planted_documents(each=8))
    assert web.url("/guide/car-0-") in shell(run)

    api = Api(f"http://127.0.0.1:{port}")
    server = Process(["sh", "-c", f"exec env {serve}"], tmp_path / "log", api.answers, env=env, cwd=tmp_path)
    with closing(server.start()):
        (job,) = api.get("/jobs").json()["jobs"]
        assert api.request("PATCH", f"/jobs/{job['id']}/clusters/0", json={"label": "My own"}).ok
        api.run(f"/jobs/{job['id']}/gather", clusters=[1])  # a look at a part, which is not the result
        api.run(documents=[{"text": "Another list"}], features="lexical")  # nor is this

    shell(export)
    assert sheet_of((tmp_path / "pages.xlsx").read_bytes(), "Outline").to_python()[1][0] == "My own"

    publish(web, planted_documents(("car", "cat", "game", "bread"), each=8)[1:])
    web.add("/guide/car-0-0", reply(status=404))
    assert "Changes: 8 new documents, 1 gone." in shell(update)
    report = BeautifulSoup((tmp_path / "report.html").read_bytes(), "lxml")
    assert "My own" in report.select_one("#cluster-0 h2").text
    assert {link["href"].rpartition("/")[2][:5] for link in report.select("main li:has(mark) a")} == {"bread"}
    assert "use `webcluster update`" in shell(run, code=2)
