"""Which language a text is in."""

import pycld2


def detect_language(text: str) -> str | None:
    """The text's ISO 639-1 code, or None when it can't be told."""
    sample = "".join(filter(str.isprintable, " ".join(text[:600].split())))
    reliable, _, found = pycld2.detect(sample, isPlainText=True)
    code = str(found[0][1]).partition("-")[0]
    return code if reliable and len(code) == 2 and code not in ("un", "xx") else None
