"""A crawl outlives its worker."""

from collections import Counter

import pytest

from tests.crawl.sites import article, paths, publish, requested
from tests.support.processes import eventually
from tests.support.web import hang


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_crawl_goes_on_where_its_worker_ended(stack, web, ending):
    publish(web, {"/": [f"/{n}" for n in range(8)], **{f"/{n}": ["/"] for n in range(8)}, "/last": []})
    web.add("/3", hang)
    worker = stack.start_worker(lease=2)
    job_id = stack.submit(site={"url": web.url()}, features="lexical")
    eventually(lambda: stack.job(job_id)["progress"]["done"] == 8)
    getattr(worker, ending)()
    web.add("/3", article("3", "/last"))
    stack.start_worker(lease=2)

    assert sorted(paths(stack, stack.ended(job_id))) == ["/", *(f"/{n}" for n in range(8)), "/last"]
    assert {path for path, times in Counter(requested(web)).items() if times > 1} == {"/3", "/robots.txt"}
