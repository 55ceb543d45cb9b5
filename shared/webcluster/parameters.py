"""What a caller may say about how to cluster. Free of NumPy, so that the API can refuse at submit."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from webcluster.cleaning import storable
from webcluster.limits import MAX_DOCUMENTS

FeatureKind = Literal["auto", "semantic", "lexical", "proximity", "cidf", "position"]
AlgorithmName = Literal[
    "auto",
    "kmeans",
    "seeded-kmeans",
    "greedy-kmeans",
    "bisecting-kmeans",
    "agglomerative",
    "committee",
    "em",
    "dbscan",
]
SimilarityName = Literal["cosine", "dice", "jaccard", "overlap", "matching", "euclidean", "zero-aware"]
Granularity = Literal["normal", "coarse", "fine"]
Linkage = Literal["average", "max", "min", "centroid", "ward", "single", "complete"]

SET_COEFFICIENTS = ("dice", "jaccard", "overlap", "matching")
# These ask which words a document holds, so they mean nothing for an encoder's vectors.
WORD_SIMILARITIES = (*SET_COEFFICIENTS, "zero-aware")
WORD_FEATURES = ("lexical", "proximity", "cidf")
QUERY_FEATURES = ("proximity", "cidf", "position")
SELECTION_OPTIONS = ("max_features", "min_document_share", "max_document_share")

_MAX_K = 1000
_ISO_639_1 = """
    aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz
    ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik
    io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml
    mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd
    se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi
    vo wa wo xh yi yo za zh zu
"""


def _language_code(given: str) -> str:
    code = given.strip().lower()
    if code not in _ISO_639_1.split():
        raise ValueError('give a two-letter ISO 639-1 code such as "en", or leave it out to have it detected')
    return code


def _no_boolean(given: Any) -> Any:
    # Strict numbers would refuse booleans too, but also the "3" of a query string.
    if isinstance(given, bool):
        raise ValueError("give a number, not true or false")
    return given


Integer = Annotated[int, BeforeValidator(_no_boolean)]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_no_boolean)]
Storable = BeforeValidator(lambda value: storable(value) if isinstance(value, str) else value)
Phrase = Annotated[str, Field(max_length=1000), Storable]
Language = Annotated[str, AfterValidator(_language_code)]


class Input(BaseModel):
    """Anything that a caller sends: unknown fields are refused, and null means absent."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = cls.model_fields
            return {
                name if name in known else ascii(name)[1:-1]: value  # escaped, so that a refusal can name it
                for name, value in given.items()
                if value is not None or name not in known
            }
        return given


class Options(Input):
    """The chosen methods' own parameters."""

    seed: Integer = Field(default=0, ge=0, lt=2**32, description="Fixes every random choice.")
    max_iterations: Integer = Field(
        default=100, ge=1, le=1000, description="The most rounds in one run of k-means or EM."
    )
    starts: Integer = Field(
        default=10, ge=1, le=100, description="Runs from different first centroids; the tightest is kept."
    )
    split_trials: Integer = Field(
        default=5, ge=1, le=100, description="`bisecting-kmeans`: k-means runs tried for each split."
    )
    candidates: Integer = Field(
        default=256, ge=2, le=1024, description="`greedy-kmeans`: the most places tried for a new centre."
    )
    linkage: Linkage = Field(
        default="average",
        description="`agglomerative`: two clusters score as their `average`, `max` (`single`) or `min` "
        "(`complete`) pair of documents, as their `centroid`s, or by `ward`'s rise in distortion.",
    )
    core_share: Number = Field(
        default=0.5, gt=0, le=1, description="`committee`: the share of a cluster that forms its centroid."
    )
    radius: Number | None = Field(
        default=None, gt=0, description="`dbscan`: the farthest neighbour; chosen from the data when absent."
    )
    min_points: Integer = Field(
        default=3, ge=2, le=1000, description="`dbscan`: documents within the radius of a core, itself too."
    )
    smoothing: bool = Field(
        default=True, description="Blend each vector with its nearest neighbours before clustering."
    )
    binary: bool = Field(
        default=False, description="Count each word as present or absent: `cosine` becomes a set coefficient."
    )
    max_features: Annotated[Integer, Field(ge=1, le=100_000)] | Literal["auto"] | None = Field(
        default=None,
        description="How many words to keep: for `proximity` the best ranked (25 when absent), otherwise "
        "those in most documents (all when absent). `auto` keeps as many as describe nearly every document.",
    )
    min_document_share: Number | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Drop words in a smaller share of the documents; 0.05 for `proximity` and `cidf`.",
    )
    max_document_share: Number = Field(
        default=1.0, gt=0, le=1, description="Drop words in a larger share of the documents."
    )


class Parameters(Input):
    query: Phrase | None = Field(default=None, description="The words searched for.")
    k: Integer | None = Field(default=None, ge=1, le=_MAX_K, description="The exact number of clusters.")
    max_clusters: Integer | None = Field(
        default=None,
        ge=1,
        le=_MAX_K,
        description="The most clusters at the top level; related ones are joined.",
    )
    min_cluster_size: Integer | None = Field(
        default=None, ge=1, le=MAX_DOCUMENTS, description="No cluster or subcluster has fewer documents."
    )
    granularity: Granularity = Field(default="normal", description="Used when `k` is absent.")
    language: Language | None = Field(default=None, description="An ISO 639-1 code; detected when absent.")
    features: FeatureKind = Field(default="auto", description="What documents are compared by.")
    algorithm: AlgorithmName = Field(default="auto", description="How they are grouped.")
    similarity: SimilarityName | None = Field(default=None, description="The algorithm's own when absent.")
    options: Options = Field(default_factory=Options, description="The chosen methods' own parameters.")
    stop_words: list[Phrase] = Field(default=[], max_length=10_000, description="Words to ignore.")
    banned_labels: list[Phrase] = Field(default=[], max_length=10_000, description="Labels not to use.")
    naming: Literal["phrases", "model"] = Field(
        default="phrases",
        description="Label with the documents' phrases, or ask the operator's language model.",
    )
    label_language: Language | None = Field(
        default=None,
        description="With `naming: model`, the ISO 639-1 code of the language to write labels in.",
    )


NO_NAMING_MODEL = (
    "naming: model needs a language model, and none is set up. Leave naming out, or have the operator set "
    "WEBCLUSTER_NAMING_URL and WEBCLUSTER_NAMING_MODEL."
)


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
    max_pairs: int = MAX_DOCUMENTS * _MAX_K  # documents x k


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


def vectors_differ(before: int, now: int) -> str:
    """Why documents can't join an earlier result. The numbers are the vectors' lengths, or 0 for none."""
    had, have = (f"vectors of {length:,} numbers" if length else "no vectors" for length in (before, now))
    remedy = "give vectors from the same model" if before else "leave them out"
    return f"vector: the earlier documents had {had}, and these have {have}; {remedy}, or cluster afresh"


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
    if _uncompacted_by(method, options):
        pairs = min(pairs, _MAX_PAIRS_BY_WORDS)
    return pairs // max(document_count, 1)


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
