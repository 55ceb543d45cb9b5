"""What a person does on the page, and where they look."""

import re


def link(job, rest=""):
    return f"/#/jobs/{job['id']}{rest}"


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    press(page.get_by_role("dialog"), name)


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def row(page, label):
    """A cluster's row in the tree."""
    return page.get_by_role("treeitem", name=re.compile(f"^{re.escape(label)} · "))


def shown_job(page, service):
    return service.job(re.search("/jobs/([0-9a-f]+)", page.url)[1])


def download(page, file_format):
    page.get_by_role("radio", name=file_format).check()
    with page.expect_download() as started:
        confirm(page, "Download")
    return started.value.path()
