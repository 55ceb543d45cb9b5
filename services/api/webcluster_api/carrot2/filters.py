"""Carrot2's dictionaries: which words and labels a request rules out."""

import re
from collections.abc import Sequence

from pydantic_core import SchemaError, SchemaValidator, core_schema

from webcluster_api.carrot2.messages import Carrot2Dictionary
from webcluster_api.problems import Refusal

_GLOB_TOKEN = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\])*+)\1(?!\S)|\S+""")
_ESCAPE = re.compile(r"\\(.)")
# In a glob's pattern every word is followed by a space.
_WILDCARDS = {"*": "(?:[^ ]+ )*", "*?": "(?:[^ ]+ )*", "+": "(?:[^ ]+ )+", "+?": "(?:[^ ]+ )+", "?": "[^ ]+ "}
_GLOB_SYNTAX = re.compile(r"""[*+?"'\\]""")
_MAX_PATTERN_CHARACTERS = 50_000


class Filter:
    def __init__(self, name: str, dictionaries: Sequence[Carrot2Dictionary] | None) -> None:
        self._name = name
        exact, globs, regexps = (
            [
                entry
                for dictionary in dictionaries or ()
                for entry in getattr(dictionary, kind) or ()
                if entry.strip()
            ]
            for kind in ("exact", "glob", "regexp")
        )
        phrases = [" ".join(glob.lower().split()) for glob in globs if not _GLOB_SYNTAX.search(glob)]
        self.literals = exact + phrases  # the entries that a job can take as they are
        self._exact, self._phrases = set(exact), set(phrases)
        self._globs = self._any_of([_glob_pattern(glob) for glob in globs if _GLOB_SYNTAX.search(glob)])
        # Carrot2's own examples start with an empty group of flags, which only Java allows.
        self._regexps = self._any_of([regexp.replace("(?)", "") for regexp in regexps])
        self.has_patterns = bool(self._globs or self._regexps)

    def matches(self, text: str) -> bool:
        return bool(
            text in self._exact
            or text.lower() in self._phrases
            or (self._globs and self._globs.isinstance_python(f"{text} "))
            or (self._regexps and self._regexps.isinstance_python(text))
        )

    def _any_of(self, patterns: list[str]) -> SchemaValidator | None:
        """Pydantic's regular expressions run in linear time. With Python's, a caller could hang us."""
        if not patterns:
            return None
        union = "|".join(f"(?:{pattern})" for pattern in patterns)
        field = f"parameters.dictionaries.{self._name}"
        if len(union) > _MAX_PATTERN_CHARACTERS:
            raise Refusal(422, f"{field}: there are too many patterns; give fixed phrases as exact entries")
        try:
            return SchemaValidator(core_schema.str_schema(pattern=union, regex_engine="rust-regex"))
        except SchemaError as error:
            cause = str(error).rpartition("error: ")[2][:200]
            raise Refusal(422, f"{field}: a pattern can't be used: {cause}") from None


def _glob_pattern(glob: str) -> str:
    """A quoted word keeps its case."""
    parts = []
    for token in _GLOB_TOKEN.finditer(glob):
        word = re.escape(_ESCAPE.sub(r"\1", token[2] if token[1] else token[0]))
        parts.append(_WILDCARDS.get(token[0]) or (f"{word} " if token[1] else f"(?i:{word}) "))
    return f"^{''.join(parts)}$"
