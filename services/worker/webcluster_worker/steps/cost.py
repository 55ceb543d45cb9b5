"""Which small jobs could compute for over a few seconds. They get a child process, which can be killed."""

from sqlalchemy import Connection

from webcluster.limits import MAX_TEXT_LENGTH
from webcluster.methods import choose_method, works_on_whole_vocabulary
from webcluster.parameters import Parameters
from webcluster.store import documents, jobs
from webcluster_worker.steps.context import Work

_MOST_CHARACTERS = 2_500_000
_MOST_DOCUMENTS_FOR_A_PAPERS_METHOD = 200
_MOST_EARLIER_DOCUMENTS = 3_000  # in the job that an `assign` or an update compares with


def is_costly(work: Work) -> bool:
    job, options = work.job, work.options
    if is_slow_method(options, job.total):
        return True
    room = _MOST_CHARACTERS - sum(map(len, (*options.stop_words, *options.banned_labels)))
    if not job.assign_to and job.total * MAX_TEXT_LENGTH <= room:
        return False

    def is_large(connection: Connection) -> bool:
        earlier = jobs.find(connection, job.assign_to) if job.assign_to else None
        if earlier and earlier.total > _MOST_EARLIER_DOCUMENTS:
            return True
        return sum(documents.text_size(connection, one.id, one.total) for one in (job, earlier) if one) > room

    return work.lease.read(is_large)


def is_slow_method(parameters: Parameters, document_count: int) -> bool:
    """Features or a similarity can imply one of the papers' methods, and options can multiply its work."""
    method = choose_method(parameters, 0)
    return method.algorithm != "auto" and (
        document_count > _MOST_DOCUMENTS_FOR_A_PAPERS_METHOD
        or bool(parameters.options.model_fields_set - {"seed"})
        or works_on_whole_vocabulary(method, parameters.options)
    )
