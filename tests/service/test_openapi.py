import subprocess

from tests.support.samples import TWO_TOPICS
from tests.support.servers import Redis, running
from tests.support.service import WEBCLUSTER, start_production


def test_the_file_describes_bodies_uploads_and_errors(service):
    document = service.get("/openapi.json").json()
    submit = document["paths"]["/jobs"]["post"]
    assert {"application/json", "text/csv"} <= submit["requestBody"]["content"].keys()
    assert list(submit["responses"]["422"]["content"]) == ["application/problem+json"]
    assert document["components"]["schemas"]["JobRequest"]["additionalProperties"] is False


def fuzz(service, folder, *selection, job_id="0" * 32):
    (folder / "schemathesis.toml").write_text(f'[parameters]\njob_id = "{job_id}"\n"query.wait" = 0\n')
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [WEBCLUSTER.with_name("schemathesis"), "run", f"{service.url}/openapi.json", *selection]
    command += ["--seed=1", "--max-examples=30", "--phases=fuzzing", f"--checks={checks}", "--no-shrink"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + service.logs[-3000:]


def test_generated_requests_get_the_documented_answers_and_no_500(tmp_path, postgres):
    with running(Redis) as redis, start_production(tmp_path, redis, postgres, workers=1) as service:
        # This route fetches nothing, and answers only with a worker.
        fuzz(service, tmp_path, "--include-path=/service/cluster", "--include-path=/readyz")
        job_id = service.run(documents=TWO_TOPICS)["id"]
        # Generated URLs must never be dialled, so the rest runs with no worker at all.
        service.workers[0].stop()
        others = ("--exclude-path=/service/cluster", "--exclude-path=/readyz", "--exclude-method=DELETE")
        fuzz(service, tmp_path, *others, job_id=job_id)
        fuzz(service, tmp_path, "--include-method=DELETE", job_id=job_id)
