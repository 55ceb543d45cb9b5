"""What a caller may say about how to cluster. Free of NumPy, so that the API can refuse at submit."""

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

MAX_K = 1000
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
    k: Integer | None = Field(default=None, ge=1, le=MAX_K, description="The exact number of clusters.")
    max_clusters: Integer | None = Field(
        default=None,
        ge=1,
        le=MAX_K,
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


def vectors_differ(before: int, now: int) -> str:
    """Why documents can't join an earlier result. The numbers are the vectors' lengths, or 0 for none."""
    had, have = (f"vectors of {length:,} numbers" if length else "no vectors" for length in (before, now))
    remedy = "give vectors from the same model" if before else "leave them out"
    return f"vector: the earlier documents had {had}, and these have {have}; {remedy}, or cluster afresh"
