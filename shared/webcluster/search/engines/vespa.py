"""Vespa."""

import re
from typing import Any

from webcluster.inputs.records import text_at
from webcluster.search.adapter import (
    Adapter,
    Hit,
    Json,
    part,
    plain_hits,
)

_OWN_MARKUP = re.compile(r"</?hi>|(<sep ?/>)")  # around a match, and between extracts


class Vespa(Adapter):
    name = "vespa"

    def recognises(self, reply: Json) -> bool:
        root = part(reply, "root")
        return "totalCount" in part(root, "fields") or bool(root.keys() & {"coverage", "relevance"})

    def hits(self, reply: Json) -> list[Hit] | None:
        return _hits_under(part(reply, "root"))

    def shortfall(self, reply: Json) -> str | None:
        if errors := text_at(reply, "root.errors.message") or text_at(reply, "root.errors.summary"):
            return errors
        coverage = part(reply, "root", "coverage")
        is_partial = coverage.get("full") is False or any(part(coverage, "degraded").values())
        return "only some of its documents were searched" if is_partial else None


def _hits_under(node: Json) -> list[Hit]:
    """Grouping and federation nest the hits, beside groups that hold only counts."""
    hits = []
    for child in (hit.record for hit in plain_hits(node.get("children")) or ()):
        if "children" in child:
            hits += _hits_under(child)
        elif "fields" in child and not text_at(child, "id").startswith("group:"):
            fields = {name: _unmarked(value) for name, value in part(child, "fields").items()}
            own_id = fields.get("id") or fields.get("documentid") or child.get("id")
            hits.append(Hit(child | {"fields": fields} | fields, own_id))
    return hits


def _unmarked(value: Any) -> Any:
    return _OWN_MARKUP.sub(lambda tag: " … " if tag[1] else "", value) if isinstance(value, str) else value
