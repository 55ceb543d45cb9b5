"""What the README and the start-up message tell a newcomer to type."""

import json
import re
import subprocess

from tests.support.samples import ROOT, groups
from tests.support.web import page, reply

README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_python_examples_run(service, web):
    web.default = reply(page("Bees"))
    code = "\n".join(re.findall(r"```python\n(.*?)```", README, re.DOTALL))
    names = {}
    exec(code.replace("http://127.0.0.1:8000", service.url).replace("https://example.org/", web.url()), names)
    assert sorted(sorted(cluster.documents) for cluster in names["result"].clusters) == [[0, 1], [2, 3]]
    assert names["job"].status == "succeeded"


def test_the_curl_lines_cluster_the_example(service):
    for text in (README.replace("http://127.0.0.1:8000", service.url), service.server.output):
        (line,) = re.findall(r"^ *curl .*", text, re.MULTILINE)
        done = subprocess.run(line, shell=True, cwd=ROOT, capture_output=True, check=True)
        assert len(groups(json.loads(done.stdout))) == 6


def test_links_between_the_docs_lead_somewhere():
    for document in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        prose = re.sub(r"`[^`]*`", "", document.read_text(encoding="utf-8"))
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = document.parent / name if name else document
            assert target.exists(), f"{document.name}: {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{document.name}: {name}#{anchor}"
