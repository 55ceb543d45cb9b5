"""Which features, algorithm and similarity go together, and for how many documents. Free of NumPy."""

from dataclasses import dataclass

from webcluster.limits import MAX_DOCUMENTS
from webcluster.parameters import MAX_K, AlgorithmName, FeatureKind, Options, Parameters, SimilarityName

SET_COEFFICIENTS = ("dice", "jaccard", "overlap", "matching")
# These ask which words a document holds, so they mean nothing for an encoder's vectors.
WORD_SIMILARITIES = (*SET_COEFFICIENTS, "zero-aware")
WORD_FEATURES = ("lexical", "proximity", "cidf")
QUERY_FEATURES = ("proximity", "cidf", "position")
SELECTION_OPTIONS = ("max_features", "min_document_share", "max_document_share")


@dataclass(frozen=True)
class Method:
    """The parameters' choices with everything that they imply filled in."""

    features: FeatureKind  # still "auto" when it depends on the model and the language
    algorithm: AlgorithmName
    similarity: SimilarityName


class MethodError(ValueError):
    """The methods asked for make no sense together, or for this many documents. Names the field."""


@dataclass(frozen=True)
class _Algorithm:
    options: tuple[str, ...] = ()
    similarity: SimilarityName = "cosine"  # its own
    max_documents: int = MAX_DOCUMENTS
    max_pairs: int = MAX_DOCUMENTS * MAX_K  # documents x k


_ALGORITHMS: dict[AlgorithmName, _Algorithm] = {
    "auto": _Algorithm(),
    "kmeans": _Algorithm(("max_iterations", "starts")),
    "seeded-kmeans": _Algorithm(("max_iterations",), "zero-aware", max_pairs=2_000_000),
    "greedy-kmeans": _Algorithm(("max_iterations", "candidates"), "euclidean", 20_000, 1_000_000),
    "bisecting-kmeans": _Algorithm(("max_iterations", "split_trials")),
    "agglomerative": _Algorithm(("linkage",), max_documents=5_000),
    "committee": _Algorithm(("max_iterations", "starts", "core_share")),
    "em": _Algorithm(("max_iterations", "starts"), "euclidean", 20_000, 1_000_000),
    "dbscan": _Algorithm(("radius", "min_points"), max_documents=5_000),
}
# For methods that work on the whole vocabulary, and not on compact vectors.
_MAX_DOCUMENTS_BY_WORDS = 20_000
_MAX_PAIRS_BY_WORDS = 2_000_000


def choose_method(parameters: Parameters, document_count: int) -> Method:
    """Fills in what the parameters imply, or raises MethodError."""
    features = _implied_features(parameters)
    similarity = parameters.similarity or (
        "euclidean" if features == "position" else _ALGORITHMS[parameters.algorithm].similarity
    )
    method = Method(features, _implied_algorithm(parameters.algorithm, features, similarity), similarity)
    _check_combination(parameters, method)
    _check_options(parameters.options, method)
    _check_size(parameters, method, document_count)
    _check_counts(parameters, document_count)
    return method


def can_smooth(method: Method) -> bool:
    """Whether the `smoothing` option applies: blended vectors no longer say which words a document holds."""
    return (
        method.features not in ("proximity", "position")
        and method.similarity not in WORD_SIMILARITIES
        and method.algorithm not in ("auto", "seeded-kmeans")
    )


def largest_k(method: Method, options: Options, document_count: int) -> int:
    """The largest k with which a job of this size still ends in reasonable time."""
    pairs = _ALGORITHMS[method.algorithm].max_pairs
    if works_on_whole_vocabulary(method, options):
        pairs = min(pairs, _MAX_PAIRS_BY_WORDS)
    return pairs // max(document_count, 1)


def works_on_whole_vocabulary(method: Method, options: Options) -> bool:
    return _uncompacted_by(method, options) is not None


def _uncompacted_by(method: Method, options: Options) -> tuple[str, str] | None:
    """The field, and the choice in it, that makes a method work on the whole vocabulary."""
    if method.similarity in WORD_SIMILARITIES:
        return "similarity", method.similarity
    if method.algorithm == "seeded-kmeans":
        return "algorithm", method.algorithm
    if options.binary:
        return "options.binary", "a job on word sets"
    return None if options.smoothing else ("options.smoothing", "a job without smoothing")


def _has_query(parameters: Parameters) -> bool:
    return any(character.isalnum() for character in parameters.query or "")


def _implied_features(parameters: Parameters) -> FeatureKind:
    if parameters.features != "auto":
        return parameters.features
    if parameters.similarity in SET_COEFFICIENTS:
        return "lexical"
    if parameters.algorithm == "seeded-kmeans" and parameters.similarity is None:
        return "proximity"
    if parameters.algorithm == "seeded-kmeans" or parameters.similarity == "zero-aware":
        return "proximity" if _has_query(parameters) else "lexical"
    return "auto"


def _implied_algorithm(
    named: AlgorithmName, features: FeatureKind, similarity: SimilarityName
) -> AlgorithmName:
    if named != "auto" or (features not in QUERY_FEATURES and similarity == "cosine"):
        return named
    return "seeded-kmeans" if similarity == "zero-aware" else "kmeans"


def _check_combination(parameters: Parameters, method: Method) -> None:
    features, algorithm, similarity = method.features, method.algorithm, method.similarity
    if parameters.algorithm == "seeded-kmeans" and features not in WORD_FEATURES:
        raise MethodError(
            f"features: seeded-kmeans picks its seeds by the words that they hold, which {features} "
            "features don't say; use proximity, lexical or cidf"
        )
    if similarity in WORD_SIMILARITIES and features not in WORD_FEATURES:
        raise MethodError(
            f"similarity: {similarity} counts shared words, which {features} features don't have; "
            "use lexical, proximity or cidf features, or leave similarity out"
        )
    if features == "position" and similarity != "euclidean":
        raise MethodError("similarity: position features are points on a plane; use euclidean")
    if algorithm in ("greedy-kmeans", "em") and similarity in WORD_SIMILARITIES:
        raise MethodError(
            f"similarity: {algorithm} is defined by squared distances, not by {similarity}; "
            "use euclidean or cosine, or the kmeans algorithm"
        )
    if algorithm == "dbscan" and parameters.k is not None:
        raise MethodError("k: dbscan finds the number of clusters itself; leave k out, or use kmeans")
    if features in QUERY_FEATURES and not _has_query(parameters):
        implied = "" if parameters.features == features else f", which {algorithm} implies,"
        raise MethodError(
            f"query: {features} features{implied} need the words searched for; give them, "
            "or use lexical features"
        )


def _check_options(options: Options, method: Method) -> None:
    used = {"seed", *_ALGORITHMS[method.algorithm].options}
    if method.features != "position":
        used.update(SELECTION_OPTIONS)
    if can_smooth(method):
        used.add("smoothing")
    if method.features in WORD_FEATURES and method.algorithm != "auto":
        used.add("binary")
    if unused := sorted(options.model_fields_set - used):
        users = [name for name, algorithm in _ALGORITHMS.items() if unused[0] in algorithm.options]
        remedy = f"set algorithm to {' or '.join(users)}" if users else "choose another method"
        raise MethodError(
            f"options.{unused[0]}: not used by algorithm {method.algorithm} with {method.features} features "
            f"and {method.similarity} (they take {', '.join(sorted(used))}); leave it out, or {remedy}"
        )
    if (options.linkage == "ward" and method.similarity in WORD_SIMILARITIES) or (
        options.linkage == "centroid" and method.similarity == "zero-aware"
    ):
        raise MethodError(
            f"options.linkage: {options.linkage} is not defined for {method.similarity}; "
            "use average, max or min"
        )
    if (options.min_document_share or 0) > options.max_document_share:
        raise MethodError("options.min_document_share: it is above max_document_share; lower it")


def _check_counts(parameters: Parameters, document_count: int) -> None:
    k, least = parameters.k, parameters.min_cluster_size
    if k and parameters.max_clusters and k > parameters.max_clusters:
        raise MethodError("max_clusters: it is below k, the exact number of clusters; leave one of them out")
    # A count of 0 stands for a list whose length is not known yet.
    if k and least and 0 < document_count < k * least:
        raise MethodError(
            f"min_cluster_size: {k:,} clusters of {least:,} need {k * least:,} documents, and this job has "
            f"{document_count:,}; lower it, or lower k"
        )


def _check_size(parameters: Parameters, method: Method, document_count: int) -> None:
    limits: list[tuple[str, str, int]] = [
        ("algorithm", method.algorithm, _ALGORITHMS[method.algorithm].max_documents)
    ]
    if cause := _uncompacted_by(method, parameters.options):
        limits.append((*cause, _MAX_DOCUMENTS_BY_WORDS))
    for field, name, limit in limits:
        if document_count > limit:
            raise MethodError(
                f"{field}: {name} takes at most {limit:,} documents and this job has {document_count:,}; "
                "send fewer, or use plain kmeans with cosine"
            )
    if parameters.k and parameters.k > (most := largest_k(method, parameters.options, document_count)):
        raise MethodError(
            f"k: {method.algorithm} with {method.similarity} makes at most {most:,} clusters of "
            f"{document_count:,} documents; lower k, or use plain kmeans with cosine"
        )
