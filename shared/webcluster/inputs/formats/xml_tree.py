"""Parses XML for the readers of sitemaps, feeds and outlines, which go by names without namespaces."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeAlias

from lxml import etree

from webcluster.inputs.entries import InputError

Element: TypeAlias = etree._Element

_CONTROLS = bytes([*range(1, 9), 11, 12, *range(14, 27), *range(28, 32)])  # but for ISO-2022's escape
_STRAY_AMPERSAND = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", re.DOTALL
)


def parse_xml(data: bytes, encoding: str | None = None) -> Element:
    """Entities are not expanded and nothing is loaded. Raises InputError with the place of a syntax error."""
    parser = etree.XMLParser(
        encoding=encoding, recover=True, resolve_entities=False, remove_comments=True, remove_pis=True
    )
    root = None
    with suppress(etree.XMLSyntaxError):
        root = etree.fromstring(_mended(data), parser)
    # Lesser errors, such as a prefix that was never declared, lose nothing.
    fatal = list(parser.error_log.filter_from_fatals())
    if root is not None and len(re.findall(rf"<{re.escape(name_of(root))}\b".encode(), data)) == 1:
        # Nor does what a host appends, such as a counter's script, unless it is a second list.
        fatal = [error for error in fatal if error.type != etree.ErrorTypes.ERR_DOCUMENT_END]
    line = fatal[0].line if fatal else None
    if root is None or line is not None:
        raise InputError(f"Its XML is damaged or cut short at line {line or 1}. Save or export it again.")
    return root


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def children(element: Element, name: str) -> Iterator[Element]:
    yield from element.iterchildren(f"{{*}}{name}")


def text_in(element: Element | None) -> str:
    return "" if element is None else " ".join(map(str, element.itertext())).strip()


def _mended(data: bytes) -> bytes:
    """Generators often print a blank line first, a control character, a bare "&" or an HTML entity.

    The parser's own recovery would silently drop the words around those.
    """
    if b"\0" in data[:4]:  # UTF-16, which bytes patterns don't fit
        return data
    data = data.translate(None, _CONTROLS).lstrip().removeprefix(BOM_UTF8).lstrip()
    return _STRAY_AMPERSAND.sub(lambda found: found[1] or b"&amp;", data)
