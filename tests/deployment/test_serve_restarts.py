"""`webcluster serve` is killed or stopped in mid-job, and started again."""

import signal

import pytest

from tests.deployment.sites import assert_whole, snippets
from tests.deployment.stack import LONG_LEASE, SETTINGS, SHORT_LEASE, metrics_of
from tests.support.processes import eventually
from tests.support.service import start_service
from tests.support.web import reply


# With the long lease, only handing the job back lets it end in time.
@pytest.mark.parametrize(("how", "lease"), [(signal.SIGKILL, SHORT_LEASE), (signal.SIGTERM, LONG_LEASE)])
def test_results_stay_and_unfinished_jobs_resume(tmp_path, site, web, how, lease):
    with start_service(tmp_path, lease_seconds=lease, **SETTINGS) as service:
        finished = service.run(documents=snippets(), features="lexical")
        job_id = site.submit(service, webhook_url=web.add("/hook", reply()))
        assert service.server.stop(how) == (0 if how == signal.SIGTERM else -how)
        site.release()
        service.server.start()

        assert service.job(finished["id"]) == finished
        assert_whole(service.ended(job_id))
        assert site.times_asked == [1] * site.prompt + [2] * site.held
        eventually(lambda: service.job(job_id)["webhook"]["state"] == "delivered")
        assert len(web.asked("/hook")) == 1
        assert metrics_of(service)["jobs_total succeeded"] == 2
