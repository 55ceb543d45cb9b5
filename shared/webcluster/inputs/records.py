"""Finds a document in a JSON object whose field names and nesting someone else chose."""

from collections.abc import Iterator, Mapping
from typing import Any

from webcluster.inputs.addresses import is_url
from webcluster.inputs.entries import Entry
from webcluster.inputs.names import meaning_of

# A "url" or "name" under such a key belongs to something other than the document.
_ASIDES = ("_", "author", "user", "owner", "publisher", "image", "thumb", "icon", "logo", "categor", "tag")
_NESTING_SEARCHED = 3


def entry_of(record: Mapping[str, Any], fields: Mapping[str, str] | None = None) -> Entry:
    """`fields` maps our names to dotted paths in the record; the rest are found by their usual names."""
    found = _by_usual_names(record, set((fields or {}).values()))
    for field, path in (fields or {}).items():
        found[field] = list(values_at(record, path))
    urls = [url for url in _scalars(found.get("url")) if isinstance(url, str)]
    titles = found.get("title", [])
    return Entry(
        id=_id_of(next(_scalars(found.get("id")), None)),
        url=next(filter(is_url, urls), urls[0] if urls else None),
        title=text_of(titles if "title" in (fields or {}) else titles[:1], " "),
        snippet=text_of(found.get("snippet")),
        text=text_of(found.get("text")),
    )


def values_at(value: Any, path: str) -> Iterator[Any]:
    """What "a.b" names, whether it is one key or two, and through any lists on the way."""
    if isinstance(value, list):
        for item in value:
            yield from values_at(item, path)
    elif isinstance(value, dict):
        for key, child in value.items():
            if key == path:
                yield child
            elif path.startswith(f"{key}."):
                yield from values_at(child, path[len(key) + 1 :])


def text_of(value: Any, separator: str = "\n") -> str:
    """Every distinct piece of text in a value of any shape."""
    return separator.join(dict.fromkeys(map(str, _scalars(value))))


def _by_usual_names(record: Mapping[str, Any], taken: set[str]) -> dict[str, list[Any]]:
    """Each field's values, the likeliest first, from the outermost level that has any."""
    found: dict[str, list[Any]] = {}
    level = [(key, value) for key, value in record.items() if key not in taken]
    for depth in range(_NESTING_SEARCHED):
        named = []
        deeper: list[tuple[str, Any]] = []
        for key, value in level:
            if key.lower().startswith(_ASIDES) and key != "_id":
                continue
            if (meaning := meaning_of(key.rpartition(".")[2])) is None:
                deeper.extend(value.items() if isinstance(value, dict) else ())
            elif meaning[0] == "url" and key.lower() != "url" and not _holds_url(value):
                deeper.extend(value.items() if isinstance(value, dict) else ())  # a street, a page number
            elif meaning[0] not in found and not (depth and key == "name") and text_of(value):
                named.append((meaning, value))
        for (field, _), value in sorted(named, key=lambda pair: pair[0]):
            found.setdefault(field, []).append(value)
        level = deeper
    return found


def _holds_url(value: Any) -> bool:
    if isinstance(value, dict) and any((meaning_of(key) or ("url",))[0] != "url" for key in value):
        return False  # a whole document, such as "page": {"url": …, "title": …}
    return any(isinstance(item, str) and is_url(item.strip()) for item in _scalars(value))


def _scalars(value: Any) -> Iterator[str | int | float]:
    if isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _scalars(child)
    elif value is not None and value != "" and not isinstance(value, bool):
        yield value


def _id_of(value: str | int | float | None) -> str | int | None:
    return str(value) if isinstance(value, float) else value
