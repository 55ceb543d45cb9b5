"""What to expect of each kind of list. These are the default method's tuned constants.

`python -m benchmarks.tuning` shows how they do on suites that played no part in choosing them.
"""

from dataclasses import dataclass

# From this many distinct documents on, a list on one subject shows that subject's aspects.
LONG_ENOUGH_FOR_ASPECTS = 30


@dataclass(frozen=True)
class Profile:
    words_share: float  # of two documents' cosine; the encoder's vectors give the rest
    sharpness: float  # a neighbour's weight in blending is its cosine to this power
    size_bias: float  # above 0 large groups join reluctantly, and below 0 eagerly
    cut: float  # groups this similar are joined
    stray: float = 0.06  # a document with no neighbour this near is like no other
    strictness: float = 0  # the share of the cut that a member's nearest few in its group must reach
    cohesion_slope: float = 0  # how much higher the cut is where neighbourhoods are tightly knit
    overlap_slope: float = 0  # and where most pairs of documents share words
    background_slope: float = 0  # and where even the least similar pairs are similar


# A query's hits: often one sense has most of them, and the others have a few each.
HITS = Profile(
    words_share=0.53,
    sharpness=3,
    size_bias=-0.3,
    cut=0.38,
    stray=0.1,
    strictness=0.38,
    overlap_slope=5,
    background_slope=0.65,
)
HITS_BY_WORDS = Profile(
    words_share=1, sharpness=1.9, size_bias=-0.45, cut=0.4, strictness=0.38, overlap_slope=4, stray=0.08
)

# A site, a feed or a heap of links: the subjects are of more even size, and may be broad or narrow.
COLLECTION = Profile(
    words_share=0.39, sharpness=1.8, size_bias=0.4, cut=-0.075, cohesion_slope=1.0, stray=0.03
)
COLLECTION_BY_WORDS = Profile(words_share=1, sharpness=2.2, size_bias=1, cut=0.05, cohesion_slope=0.7)

# Too few documents to show what is usual among them.
SHORT = Profile(words_share=0.45, sharpness=1.8, size_bias=0, cut=0.5)
SHORT_BY_WORDS = Profile(words_share=1, sharpness=1.8, size_bias=0, cut=0.35)


def profile_for(count: int, *, has_query: bool, has_vectors: bool) -> Profile:
    if count < LONG_ENOUGH_FOR_ASPECTS:
        return SHORT if has_vectors else SHORT_BY_WORDS
    if has_query:
        return HITS if has_vectors else HITS_BY_WORDS
    return COLLECTION if has_vectors else COLLECTION_BY_WORDS
