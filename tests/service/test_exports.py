"""The export route."""

import csv
import io
import threading
from datetime import date

import xlsxwriter

from tests.support.exports import sheet_of
from tests.support.trees import planted_documents
from tests.support.web import page
from webcluster.inputs.files import read_listing


def rows_of(answer):
    assert answer.status_code == 200, answer.text
    assert int(answer.headers["Content-Length"]) == len(answer.content)
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_a_cluster_or_chosen_documents_are_exported_alone(deployment):
    job = deployment.run(documents=planted_documents(each=10), features="lexical", k=3)
    route, cluster = f"/jobs/{job['id']}/export", job["clusters"][1]
    rows = rows_of(deployment.get(f"{route}?cluster={cluster['id']}"))
    assert sorted(row["id"] for row in rows) == sorted(cluster["ids"])
    rows = rows_of(deployment.post(route, {"documents": [12, 3, 3]}))
    assert [row["id"] for row in rows] == ["car-0-3", "cat-0-2"]
    assert rows_of(deployment.post(route, {"documents": []})) == []
    for wrong in ({"documents": [30]}, {"documents": [-1]}, {"cluster": 99}, {"format": "pdf"}):
        answer = deployment.post(route, wrong)
        assert (answer.status_code, answer.json()["detail"].partition(":")[0]) == (422, *wrong)


def test_edits_and_changes_are_in_every_format(service):
    first = service.run(documents=planted_documents(each=10), features="lexical", k=3)
    job = service.run(f"/jobs/{first['id']}/update", documents=planted_documents(each=11)[1:])
    service.request("PATCH", f"/jobs/{job['id']}/clusters/0", json={"label": "My own words"})
    answers = {f: service.get(f"/jobs/{job['id']}/export?format={f}") for f in ("csv", "xlsx", "html")}
    rows = rows_of(answers["csv"])
    assert [row["id"] for row in rows if row["is_new"] == "true"] == ["car-0-10", "cat-0-10", "game-0-10"]
    assert {row["label"] for row in rows if row["cluster"] == "0"} == {"My own words"}
    assert "My own words" in [row[0] for row in sheet_of(answers["xlsx"].content, "Outline").to_python()]
    assert sheet_of(answers["xlsx"].content, "Removed").to_python()[1][0] == "car-0-0"
    assert all(text in answers["html"].text for text in ("My own words", "3 new documents", "car-0-0"))
    assert answers["html"].headers["Content-Disposition"].startswith("attachment")


def test_a_workbook_gets_back_its_links_and_values_with_the_fetched_titles(service, web):
    urls = [web.add(f"/{name}", page(name)) for name in ("Bees", "Hives")]
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Link", "Code", "Share", "Day"])
        for row, url in enumerate(urls, 1):
            sheet.write_url(row, 0, url, string="open")
            for column, (value, shown) in enumerate(
                [(42, "00000"), (0.125, "0.0%"), (date(2026, 3, 1), "d mmm yy")], 1
            ):
                sheet.write(row, column, value, book.add_format({"num_format": shown}))
    route = (
        f"/jobs/{service.post('/jobs?wait=60&features=lexical', data=file.getvalue()).json()['id']}/export"
    )
    row = rows_of(service.get(route))[0]
    assert [row[name] for name in ("Code", "Share", "url", "title")] == ["00042", "12.5%", urls[0], "Bees"]
    workbook = service.get(f"{route}?format=xlsx").content
    assert sheet_of(workbook, "Documents").to_python()[1][:4] == ["open", 42, 0.125, date(2026, 3, 1)]
    assert read_listing(workbook).entries[0].cells[:4] == read_listing(file.getvalue()).entries[0].cells


def test_an_export_during_an_erasure_is_whole_or_refused(deployment):
    # Blank documents are skipped, so the job is long to export and quick to run.
    job = deployment.run(documents=[{"title": "Tides"}] + [{"id": "blank"}] * 4_500, features="lexical")
    route = f"/jobs/{job['id']}/export"
    answers = [deployment.get(route)]
    erasure = threading.Timer(0.02, deployment.delete, [f"/jobs/{job['id']}"])
    erasure.start()
    while answers[-1].ok:
        answers.append(deployment.get(route))
    erasure.join()
    assert answers.pop().status_code == 404
    assert {answer.text.count("blank") for answer in answers} == {4_500}
