"""What files and search engines call the parts of a document."""

import re
import unicodedata
from functools import cache, lru_cache

# The likeliest name comes first, and wins when a record has several.
USUAL_NAMES = {
    "id": "id docid documentid",
    "url": "htmlurl url urls link links href uri permalink pageurl weburl resolvedurl givenurl address"
    " webaddress website loc page",
    "title": "title pagetitle title1 headline name resolvedtitle titel titre titulo titolo tytuł başlık"
    " otsikko název cím judul tiêuđề τίτλος заголовок название назва عنوان العنوان כותרת शीर्षक"
    " タイトル 題名 标题 標題 제목",
    "snippet": "snippet description metadescription metadescription1 summary abstract overview excerpt"
    " content abstractnote beschreibung descripcion descricao descrizione omschrijving beschrijving opis"
    " açıklama beskrivning beskrivelse kuvaus popis leírás deskripsi môtả περιγραφή описание опис الوصف"
    " توضیحات תיאור विवरण 説明 概要 描述 摘要 설명 요약",
    "text": "text body fulltext bodytext selftext pagecontent markdown texte texto testo tekst"
    " текст النص 本文 正文 본문",
}
# Solr's dynamic fields carry their type: title_t, url_s, content_txt_en.
_TYPE_SUFFIX = re.compile(r"_(?:s|ss|t|str|txt(?:_[a-z]{2,3})?)$")
_LONGEST_NAME = 40
# A "url" or "name" under such a name belongs to something other than the document.
_ASIDE = re.compile(
    r"_(?!id$)|author|user|owner|publisher|image|thumb|(?:fav)?icon|logo|avatar|categor|tag|highlight",
    re.IGNORECASE,
)


def meaning_of(name: str) -> tuple[str, int] | None:
    """Our field for a heading or key such as "Page URL", and its rank among that field's names."""
    return _meaning_of(name) if len(name) <= _LONGEST_NAME else None


def field_of(name: str) -> str | None:
    return meaning[0] if (meaning := meaning_of(name)) else None


def is_aside(name: str) -> bool:
    return _ASIDE.match(name) is not None


def simplified(name: str) -> str:
    """A name without its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


@lru_cache(maxsize=1024)
def _meaning_of(name: str) -> tuple[str, int] | None:
    return _meanings().get(simplified(_TYPE_SUFFIX.sub("", name.strip().casefold())))


@cache
def _meanings() -> dict[str, tuple[str, int]]:
    return {
        simplified(name): (field, rank)
        for field, names in USUAL_NAMES.items()
        for rank, name in enumerate(names.split())
    }
