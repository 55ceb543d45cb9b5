"""The usual sentence encoders. Apart from the settings, which are slow to import."""

import os

MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def configured_models() -> tuple[str, str]:
    """The usual model and the multilingual one, whatever is wrong with a server's other settings."""
    return (
        os.environ.get("WEBCLUSTER_MODEL") or MODEL,
        os.environ.get("WEBCLUSTER_MULTILINGUAL_MODEL") or MULTILINGUAL_MODEL,
    )
