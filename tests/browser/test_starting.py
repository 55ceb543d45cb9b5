"""Starting and following jobs, the API key, and the API's viewer."""

import threading

from playwright.sync_api import expect

from tests.support.service import start_service
from tests.support.web import hang, reply
from tests.support.web import page as html

DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "notes.csv"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def press(page, name):
    page.get_by_role("button", name=name).click()


def submit(page):
    page.get_by_text("More options").click()
    page.get_by_label("Compare by").select_option("lexical")
    press(page, "Find topics")


def paste(page, *urls):
    page.locator("textarea").fill("\n".join(urls))
    submit(page)


def test_the_example_runs(visit, example):
    page = visit()
    press(page, "Try the example")
    expect(page.locator(".results-title")).to_contain_text(f"{len(example['documents'])} documents")


def test_pasted_urls_show_progress_then_reasons_and_can_be_retried(visit, web):
    release = threading.Event()

    def held(request):
        release.wait(30)
        request.reply(html("Held"))

    page = visit()
    paste(page, web.add("/quick", html("Quick")), web.add("/held", held), web.url("/late"))
    expect(page.locator(".progress")).to_contain_text("of 3")
    release.set()
    page.locator(".clusters").get_by_role("button", name="Skipped").click()
    expect(page.locator(".reason")).to_contain_text("404")
    web.add("/late", html("Late"))
    press(page, "Retry skipped")
    expect(page.locator(".trail")).to_contain_text("Retried")
    expect(page.locator(".clusters")).not_to_contain_text("Skipped")


def test_a_job_can_be_cancelled(visit, web):
    page = visit()
    paste(page, web.add("/never", hang))
    press(page, "Cancel job")
    expect(page.locator("main")).to_contain_text("The job was cancelled")


def test_a_failed_job_lists_its_reasons(visit, web):
    page = visit()
    paste(page, web.add("/gone", reply(status=410)))
    expect(page.locator(".notice.error")).to_contain_text("The job failed")
    expect(page.locator(".reason")).to_contain_text("410")


def test_a_dropped_file_is_clustered_and_can_then_be_searched(visit):
    page = visit()
    page.locator("form").wait_for()
    page.evaluate(DROP, "title,text\nCafé,Quokkas eat leaves\nTides,The moon pulls the sea\n")
    expect(page.locator(".dropzone")).to_contain_text("notes.csv")
    submit(page)
    expect(page.locator(".results-title")).to_contain_text("2 documents")
    page.get_by_role("link", name="New job").click()
    page.get_by_text("Search", exact=True).click()
    page.get_by_label("Query").fill("quokkas")
    submit(page)
    expect(page.locator(".document .title")).to_have_text(["Café"])


def test_a_refusal_is_shown_and_loses_nothing(visit, web):
    page = visit()
    page.locator("textarea").fill(web.url())
    page.get_by_text("More options").click()
    page.get_by_label("Language").fill("qq")
    press(page, "Find topics")
    expect(page.locator("form").get_by_role("alert")).to_contain_text("ISO 639-1")
    expect(page.locator("textarea")).to_have_value(web.url())


def test_the_key_is_asked_for_used_and_forgotten(visit, tmp_path, example):
    token = "a-long-enough-token-for-a-test"
    with start_service(tmp_path, api_keys=f"ada:{token}") as locked:
        job = locked.with_token(token).run(**example)
        page = visit(f"/#/jobs/{job['id']}", at=locked)
        key = page.get_by_label("API key", exact=True)
        press(page, "Cancel")
        press(page, "Enter key")
        key.fill("wrong ключ")
        key.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("not accepted")
        key.fill(f" {token} ")
        key.press("Enter")
        with page.expect_download() as download:
            press(page, "Export CSV")
        assert example["documents"][0]["url"] in download.value.path().read_text()
        assert page.evaluate("localStorage.length") == 0
        page.reload()
        expect(page.locator(".explorer")).to_be_visible()
        press(page, "Forget key")
        expect(key).to_be_visible()
        expect(page.locator(".explorer")).to_have_count(0)


def test_the_api_viewer_calls_the_service(visit):
    page = visit("/docs")
    page.locator(".opblock-summary", has_text="/healthz").click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"ok"')
