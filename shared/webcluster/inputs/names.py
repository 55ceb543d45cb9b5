"""What files and search engines call the parts of a document."""

import re
import unicodedata
from functools import lru_cache

# The likeliest name comes first, and wins when a record has several.
USUAL_NAMES = {
    "id": "id docid documentid",
    "url": "url urls link links href uri permalink pageurl address webaddress website loc page",
    "title": "title pagetitle title1 headline name titel titre titulo titolo",
    "snippet": "snippet description metadescription metadescription1 summary abstract overview excerpt"
    " content beschreibung descripcion descricao descrizione",
    "text": "text body fulltext bodytext",
}
_MEANINGS = {
    name: (field, rank) for field, names in USUAL_NAMES.items() for rank, name in enumerate(names.split())
}
# Solr's dynamic fields carry their type: title_t, url_s, content_txt_en.
_TYPE_SUFFIX = re.compile(r"_(?:s|ss|t|str|txt(?:_[a-z]{2,3})?)$")
_LONGEST_NAME = 40


def meaning_of(name: str) -> tuple[str, int] | None:
    """Our field for a heading or key such as "Page URL", and its rank among that field's names."""
    return _meaning_of(name) if len(name) <= _LONGEST_NAME else None


@lru_cache(maxsize=1024)
def _meaning_of(name: str) -> tuple[str, int] | None:
    # Decomposing splits off accents, which are then dropped with the spaces and punctuation.
    letters = unicodedata.normalize("NFKD", _TYPE_SUFFIX.sub("", name.strip().casefold()))
    return _MEANINGS.get("".join(filter(str.isalnum, letters)))
