"""Editing a result, updating it, and managing the list of jobs."""

import threading

from playwright.sync_api import expect

from tests.browser.steps import confirm, keys, link, press, row, shown_job
from tests.support.web import page as html


def members(job):
    return {cluster["label"]: sorted(cluster["documents"]) for cluster in job["clusters"]}


def test_renaming_merging_and_moving_by_keyboard_can_all_be_undone(visit, service, job):
    first, second, third, fourth = job["clusters"]
    page = visit(link(job))
    toast = page.locator("#toast")
    row(page, first["label"]).focus()
    keys(page, "F2", "x", "Escape", "F2")
    page.keyboard.type("Big ones\n")
    expect(row(page, "Big ones")).to_be_focused()
    keys(page, "Space", "ArrowDown", "Space", "Tab", "Tab", "Enter", "Enter")
    expect(toast).to_contain_text("Merged")
    row(page, third["label"]).press("Enter")
    page.locator(".document input").first.focus()
    keys(page, "Space", "ArrowDown", "Space", "m")
    page.keyboard.type("big ONES\n")
    expect(toast).to_contain_text("Moved 2 documents")
    assert members(service.job(job["id"])) == {
        "Big ones": sorted(first["documents"] + second["documents"] + third["documents"][:2]),
        third["label"]: sorted(third["documents"][2:]),
        fourth["label"]: sorted(fourth["documents"]),
    }
    keys(page, *["Control+z"] * 3)
    expect(page.locator(".job-head").get_by_role("button", name="Undo")).to_be_disabled()
    assert members(service.job(job["id"])) == members(job)


def test_dragging_moves_a_document_and_merges_a_cluster(visit, service, job):
    first, second, third, _ = job["clusters"]
    page = visit(link(job, f"/{first['id']}"))
    page.locator(".document").first.drag_to(row(page, second["label"]))
    expect(page.locator("#toast")).to_contain_text("Moved 1 document")
    row(page, first["label"]).drag_to(row(page, third["label"]))
    expect(page.locator(".results h2")).to_have_text(third["label"])
    now = members(service.job(job["id"]))
    assert now[second["label"]] == sorted(second["documents"] + first["documents"][:1])
    assert now[third["label"]] == sorted(third["documents"] + first["documents"][1:])


def test_a_conflict_shows_the_other_edit_and_keeps_what_was_typed(visit, service, job):
    page = visit(link(job, "/0"))
    press(page, "Rename the cluster")
    service.request("PATCH", f"/jobs/{job['id']}/clusters/0", json={"label": "Theirs"})
    page.keyboard.type("Mine\n")
    expect(page.locator("#toast")).to_contain_text("Someone else changed this")
    expect(page.locator(".results h2")).to_have_text("Theirs")
    press(page, "Do it anyway")
    expect(page.locator(".results h2")).to_have_text("Mine")


def test_an_update_keeps_names_and_marks_what_changed(visit, service, planted):
    documents = planted(90, 3)
    old = [document for n, document in enumerate(documents) if n % 3 < 2 and n < 84]
    job = service.run(documents=old, features="lexical", language="en", k=2)
    kept = next(cluster for cluster in job["clusters"] if 0 in cluster["documents"])
    service.request("PATCH", f"/jobs/{job['id']}/clusters/{kept['id']}", json={"label": "Kept"})
    today = "title,snippet\n" + "".join(f"{new['title']},{new['snippet']}\n" for new in documents[1:])
    page = visit(link(job))
    press(page, "Update")
    page.get_by_text("Upload a file").click()
    page.locator("[type=file]").set_input_files(
        {"name": "today.csv", "mimeType": "text/csv", "buffer": today.encode()}
    )
    confirm(page, "Update")
    expect(page.locator(".notes")).to_contain_text("34 new, 1 gone")
    expect(row(page, "Kept").locator(".badge")).to_have_text(["+2", "−1"])
    opened = shown_job(page, service)["change"]["new_clusters"][0]
    expect(row(page, opened["label"]).locator(".badge")).to_have_text("New")
    row(page, "Gone").click()
    expect(page.locator(".document .title")).to_have_text(["Item 0x"])
    row(page, "Kept").click()
    press(page, "New only")
    assert sorted(page.locator(".document .title").all_inner_texts()) == ["Item 84x", "Item 87x"]


def test_jobs_are_named_follow_their_status_and_are_deleted_together(visit, service, web, job):
    child = service.run(f"/jobs/{job['id']}/gather", clusters=[0], name="A copy")
    release = threading.Event()
    held = web.add("/held", lambda request: release.wait(30) and request.reply(html("Held")))
    slow = service.submit(urls=[held], features="lexical", name="Slow one")
    page = visit(link(job))
    press(page, "Rename the job")
    page.keyboard.type("Cars and cats\n")
    expect(page).to_have_title("Cars and cats · webcluster")
    page.get_by_role("link", name="Jobs").click()
    expect(page.locator(f"a[href$='{job['id']}']")).to_contain_text(job["clusters"][0]["label"])
    status = page.locator(f"a[href$='{slow}'] .status")
    expect(status).to_be_visible()
    release.set()
    expect(status).to_have_count(0)
    page.get_by_label("Tick Cars and cats").check()
    page.get_by_label("Tick Slow one").check()
    press(page, "Delete 2 jobs")
    expect(page.locator(".copies bdi")).to_have_text(["A copy"])
    page.get_by_label("Delete that too").check()
    confirm(page, "Delete")
    expect(page.locator(f"a[href$='{slow}']")).to_have_count(0)
    assert {service.get(f"/jobs/{gone}").status_code for gone in (job["id"], child["id"], slow)} == {404}
    page.goto(service.url + link(job))
    expect(page.locator("h1")).to_have_text("Nothing here")
