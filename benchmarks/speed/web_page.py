"""How long the web page takes to answer a person, in Chromium, with a small result and a large one."""

from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.speed.harness import DEPLOYMENTS, Caller, deployed, distinct_snippets, duration, heading, row
from tests.support.browser import launch_chromium

_SIZES = (100, 10_000)
_ROUNDS = 5
# Runs in the page, so that Playwright's own delays don't count. Each step ends with a painted frame.
_STEPS = """async (job) => {
    const find = (selector) => document.querySelector(selector);
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const seconds = {};
    async function time(name, act, isDone = () => true) {
        await new Promise((resolve) => setTimeout(resolve, 400)); // for the map to come to rest
        const start = performance.now();
        act();
        do await frame(); while (!isDone());
        seconds[name] = (performance.now() - start) / 1000;
    }
    function filter(text) {
        find(".filter input").value = text;
        find(".filter input").dispatchEvent(new Event("input"));
    }
    function rename() {
        find("[aria-label='Rename the cluster']").click();
        find(".rename").value += " x";
        find(".rename").blur();
    }
    await time("open the job", () => (location.hash = `#/jobs/${job}`), () => find(".tile"));
    await time("filter, first letter", () => filter("s"));
    await time("filter, next letter", () => filter("st"));
    await time("clear the filter", () => filter(""));
    await time("zoom the map", () => find("[aria-label='Zoom in']").click());
    await time("choose the largest cluster", () => find(".cluster:nth-child(2)").click());
    await time("rename it", rename, () => find("#toast.done span"));
    return seconds;
}"""


def run(data):
    with deployed(DEPLOYMENTS[0]) as service, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1440, "height": 900})
        caller, columns = Caller(service), []
        for size in _SIZES:
            job = caller.job({"documents": distinct_snippets(data, size)})
            columns.append([_time_steps(page, service, job) for _ in range(_ROUNDS)])
    heading("Snippets, default features", *(f"{size:,} documents" for size in _SIZES))
    for step in columns[0][0]:
        row(step, *(duration(median(times[step] for times in rounds)) for rounds in columns))


def _time_steps(page, service, job):
    page.goto(service.url)
    page.locator("form").wait_for()
    return page.evaluate(_STEPS, job["id"])
