"""What the engine asks of a sentence encoder."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from webcluster.engine.types import Floats


class ModelPending(Exception):
    """The model is being downloaded, and the encoder was told not to wait for it. Try again shortly."""


class Encoder(Protocol):
    """A sentence encoder. Every member may raise ModelUnavailable or ModelPending, and is thread-safe."""

    @property
    def name(self) -> str:
        """The model's hub name or folder. Never raises."""

    @property
    def identity(self) -> str:
        """Changes whenever the same passage could get another vector."""

    def knows(self, language: str) -> bool:
        """Whether its vectors mean anything for text in this ISO 639-1 language."""

    def encode(self, passages: Sequence[str]) -> Floats:
        """(passages, dimensions) unit vectors, each depending on its own passage alone."""

    def for_languages(self, counts: Mapping[str, int]) -> "Encoder":
        """The encoder for a list with this many texts in each language: this one, or one that knows more."""

    def for_model(self, name: str | None) -> "Encoder":
        """An encoder that keeps to this model for any list, or this one if it has none of that name."""
