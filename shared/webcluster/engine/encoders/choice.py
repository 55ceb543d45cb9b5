"""Chooses between the usual encoder and the multilingual one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from webcluster.engine.encoders.onnx import OnnxEncoder
from webcluster.engine.encoders.protocol import Encoder
from webcluster.engine.types import Floats

# A multilingual model is slower and worse on English, so up to this share of a list goes by its words alone.
_STRAY_SHARE = 0.15


def default_encoder(model: str, multilingual_model: str, *, wait: bool = True) -> Encoder:
    """Each model is loaded on first need. Without `wait`, a download raises ModelPending until it is done."""
    usual = OnnxEncoder(model, wait=wait)
    if multilingual_model == model:
        return usual
    return EncoderPair(usual, OnnxEncoder(multilingual_model, wait=wait))


@dataclass(frozen=True)
class EncoderPair:
    """Acts as `usual`, and hands over to `multilingual` the lists of which that one knows much more."""

    usual: Encoder
    multilingual: Encoder

    @property
    def name(self) -> str:
        return self.usual.name

    @property
    def identity(self) -> str:
        return self.usual.identity

    def knows(self, language: str) -> bool:
        return self.usual.knows(language)

    def encode(self, passages: Sequence[str]) -> Floats:
        return self.usual.encode(passages)

    def for_languages(self, counts: Mapping[str, int]) -> Encoder:
        strays = _STRAY_SHARE * sum(counts.values())
        missed = _unknown_texts(self.usual, counts)
        # The first test spares a list of strays the second model's download.
        if missed > strays and missed - _unknown_texts(self.multilingual, counts) > strays:
            return self.multilingual
        return self.usual

    def for_model(self, name: str | None) -> Encoder:
        return next((encoder for encoder in (self.usual, self.multilingual) if encoder.name == name), self)


def _unknown_texts(encoder: Encoder, counts: Mapping[str, int]) -> int:
    return sum(count for language, count in counts.items() if not encoder.knows(language))
