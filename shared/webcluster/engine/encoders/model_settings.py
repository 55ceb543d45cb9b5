"""What a model's files say of its use: its languages, its pooling and its prompt."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from webcluster.engine.encoders.model_files import CARD, CONFIG, POOLING, PROMPTS

MULTILINGUAL = "multilingual"
# Sentence Transformers before 5.4 saved one flag for each pooling mode.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# E5 models declare their prefix only in prose. Their cards prescribe this one for clustering.
_E5_NAME = re.compile(r"\be5-(small|base|large)\b(?!-instruct)", re.IGNORECASE)
_E5_PROMPT = "query: "


@dataclass(frozen=True)
class ModelSettings:
    languages: frozenset[str]  # ISO 639-1 codes, or else MULTILINGUAL if the card says that, or nothing
    pooling: tuple[str, ...]  # modes as Sentence Transformers names them; their vectors are joined
    prompt: str  # goes before every passage
    pools_prompt: bool


def read_settings(model: str, folder: Path) -> ModelSettings:
    from huggingface_hub import metadata_load

    card = (metadata_load(folder / CARD) if (folder / CARD).is_file() else None) or {}
    pooling = _json(folder / POOLING)
    modes = _listed(pooling.get("pooling_mode")) or [m for f, m in _POOLING_FLAGS.items() if pooling.get(f)]
    names = [
        Path(model).name,
        _json(folder / CONFIG).get("_name_or_path"),
        *_listed(card.get("base_model")),
        *(entry.get("name") for entry in _listed(card.get("model-index"))),
    ]
    return ModelSettings(
        languages=_languages(card),
        pooling=tuple(modes or ["mean"]),
        prompt=_prompt(_json(folder / PROMPTS), is_e5=any(_E5_NAME.search(str(name)) for name in names)),
        pools_prompt=pooling.get("include_prompt", True),
    )


def _languages(card: dict[str, Any]) -> frozenset[str]:
    tags = _listed(card.get("language")) + _listed(card.get("language_bcp47"))
    # YAML reads Norwegian's unquoted code as false.
    codes = {"no" if tag is False else str(tag).split("-")[0].lower() for tag in tags}
    if codes & {"no", "nb"}:
        codes |= {"no", "nb"}
    return frozenset({code for code in codes if len(code) == 2} or codes & {MULTILINGUAL})


def _prompt(config: dict[str, Any], is_e5: bool) -> str:
    """The model's prompt for clustering, or else its default one, or else the one for documents."""
    prompts = {name.lower(): prompt for name, prompt in (config.get("prompts") or {}).items()}
    choices = (
        prompts.get("clustering"),
        prompts.get((config.get("default_prompt_name") or "").lower()),
        _E5_PROMPT if is_e5 else None,
        prompts.get("document"),
        prompts.get("passage"),
    )
    return next(filter(None, choices), "")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
