"""What the engine asks of a sentence encoder."""

from collections.abc import Sequence
from typing import Protocol

from webcluster.engine.types import Floats


class Encoder(Protocol):
    """A sentence encoder. Every member may raise ModelUnavailable, and is safe to call from any thread."""

    @property
    def identity(self) -> str:
        """Changes whenever the same passage could get another vector."""

    def knows(self, language: str) -> bool:
        """Whether its vectors mean anything for text in this ISO 639-1 language."""

    def encode(self, passages: Sequence[str]) -> Floats:
        """(passages, dimensions) unit vectors, each depending on its own passage alone."""
