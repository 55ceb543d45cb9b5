"""Renames a labelled tree with the operator's language model. Whatever fails, the phrase labels stand."""

import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import chain

from webcluster.engine.text.language import detect_language
from webcluster.engine.text.matching import hold_phrases
from webcluster.engine.types import Cluster, Document, EngineError
from webcluster.naming import prompt
from webcluster.naming.chat import TOO_SLOW, ChatError, Endpoint, ask
from webcluster.naming.prompt import Batch, Name
from webcluster.parameters import NO_NAMING_MODEL, Parameters

_CLUSTERS_A_CALL, _MOST_CALLS, _SIDE_BY_SIDE = 5, 40, 4
_TOKENS_A_CLUSTER, _TOKENS_TO_THINK = 150, 1000


def check_endpoint(parameters: Parameters, endpoint: Endpoint) -> None:
    """Raises EngineError if the job asks for a language model and there is none. Call it before the work."""
    if parameters.naming == "model" and not endpoint.url:
        raise EngineError(NO_NAMING_MODEL)


def name_clusters(
    clusters: Sequence[Cluster],
    documents: Sequence[Document],
    parameters: Parameters,
    endpoint: Endpoint,
    keep: Collection[int] = (),
    before_call: Callable[[], None] = lambda: None,
) -> tuple[list[Cluster], list[str]]:
    """The tree with the model's labels and summaries, if the job asks for them; and notes for the user.

    A cluster's positions point into `documents`. Those whose ids are in `keep` stay as they are.
    `before_call` may raise, so that nothing more is sent for a job that has been cancelled or erased.
    """
    if parameters.naming != "model":
        unused = "label_language was not used: it needs naming: model."
        return list(clusters), [unused] if parameters.label_language else []
    check_endpoint(parameters, endpoint)
    batches = list(_batches(clusters, keep))
    names, failures = _ask_all(batches[:_MOST_CALLS], documents, parameters, endpoint, before_call)
    if len(batches) > _MOST_CALLS:
        failures.append(f"a job makes at most {_MOST_CALLS} calls to it, for the upper levels first")
    names = _without_banned(names, parameters)
    named: set[int] = set()
    renamed = _renamed(clusters, names, frozenset(), named)
    asked = sum(len(batch.clusters) for batch in batches)
    if len(named) == asked:
        return renamed, []
    reason = next(iter(failures), "its labels were missing, banned, repeated, too long or not plain text")
    unnamed = f"{asked - len(named)} of {asked} clusters"
    return renamed, [f"The language model did not name {unnamed}, which keep their phrase labels: {reason}."]


def _batches(clusters: Sequence[Cluster], keep: Collection[int]) -> Iterator[Batch]:
    """The upper levels first."""
    families: deque[tuple[Cluster | None, Sequence[Cluster]]] = deque([(None, clusters)])
    while families:
        parent, siblings = families.popleft()
        wanted = [cluster for cluster in siblings if cluster.id not in keep]
        for first in range(0, len(wanted), _CLUSTERS_A_CALL):
            yield Batch(wanted[first : first + _CLUSTERS_A_CALL], siblings, parent)
        families.extend((cluster, cluster.subclusters) for cluster in siblings)


def _ask_all(
    batches: Sequence[Batch],
    documents: Sequence[Document],
    parameters: Parameters,
    endpoint: Endpoint,
    before_call: Callable[[], None],
) -> tuple[dict[int, Name], list[str]]:
    """The names by cluster id, and why calls failed."""
    deadline = time.monotonic() + endpoint.timeout

    def call(batch: Batch) -> dict[int, Name]:
        before_call()
        messages = prompt.messages(batch, documents, parameters)
        tokens = _TOKENS_TO_THINK + _TOKENS_A_CLUSTER * len(batch.clusters)
        return prompt.read_answer(
            ask(endpoint, messages, prompt.answer_schema(batch), tokens, deadline), batch
        )

    pool = ThreadPoolExecutor(_SIDE_BY_SIDE, "naming")
    calls = [pool.submit(call, batch) for batch in batches]
    finished = wait(calls, endpoint.timeout).done
    pool.shutdown(wait=False, cancel_futures=True)
    names: dict[int, Name] = {}
    failures = []
    for future in calls:
        try:
            if future in finished:
                names |= future.result()
            else:
                failures.append(TOO_SLOW)
        except ChatError as error:
            failures.append(str(error))
    return names, failures


def _without_banned(names: Mapping[int, Name], parameters: Parameters) -> dict[int, Name]:
    texts = list(filter(None, chain.from_iterable((name.label, name.summary) for name in names.values())))
    if not texts or not (bans := [*parameters.banned_labels, *parameters.stop_words]):
        return dict(names)
    languages = {parameters.label_language, parameters.language, *map(detect_language, texts)}
    banned = {text for text, held in zip(texts, hold_phrases(texts, bans, languages), strict=True) if held}
    return {
        number: Name(*(None if text in banned else text for text in (name.label, name.summary)))
        for number, name in names.items()
    }


def _renamed(
    siblings: Sequence[Cluster], names: Mapping[int, Name], above: frozenset[str], named: set[int]
) -> list[Cluster]:
    """Adds to `named` the ids that took the model's label. No label repeats a sibling's or an ancestor's."""
    labels = {cluster.id: cluster.label for cluster in siblings}
    for cluster in siblings:
        others = {label.casefold() for number, label in labels.items() if number != cluster.id}
        below = {subcluster.label.casefold() for subcluster in _descendants(cluster)}  # any may keep its own
        label = names[cluster.id].label if cluster.id in names else None
        if label and label.casefold() not in others | above | below:
            labels[cluster.id] = label
            named.add(cluster.id)
    return [
        replace(
            cluster,
            label=labels[cluster.id],
            summary=names[cluster.id].summary if cluster.id in named else cluster.summary,
            subclusters=_renamed(cluster.subclusters, names, above | {labels[cluster.id].casefold()}, named),
        )
        for cluster in siblings
    ]


def _descendants(cluster: Cluster) -> Iterator[Cluster]:
    for subcluster in cluster.subclusters:
        yield subcluster
        yield from _descendants(subcluster)
