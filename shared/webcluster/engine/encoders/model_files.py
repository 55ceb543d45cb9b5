"""Finds a sentence encoder's files, in a folder or on the model hub, and reads what they say of it."""

import json
from collections.abc import Callable
from pathlib import Path

import yaml

TOKENIZER = "tokenizer.json"
MULTILINGUAL = "multilingual"
_CARD = "README.md"
_POOLING = "1_Pooling/config.json"
# As Transformers.js, Optimum and Sentence Transformers name their exports; 8-bit first, being twice as fast.
_WEIGHTS = [
    folder + name
    for name in ("model_quantized.onnx", "model_quint8_avx2.onnx", "model_int8.onnx", "model.onnx")
    for folder in ("onnx/", "")
]
_HUB_TIMEOUT_SECONDS = 5


def locate(model: str) -> tuple[Path, Path]:
    """The model's folder and its weights. Asks the hub only for a model that is not on this machine."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        if folder.is_absolute() or model.startswith("."):
            raise FileNotFoundError("there is no such folder")
        folder = _cached(model) or _download(model)
    return folder, folder / _best_weights(lambda name: (folder / name).is_file())


def declared_languages(folder: Path) -> set[str]:
    """The ISO 639-1 codes in the model card's header, or else MULTILINGUAL if it says that, or nothing."""
    card = (folder / _CARD).read_text("utf-8") if (folder / _CARD).is_file() else ""
    header = yaml.safe_load(card.split("\n---", 1)[0]) if card.startswith("---") else None
    codes = set()
    for key in ("language", "language_bcp47"):
        listed = (header or {}).get(key) or []
        for tag in listed if isinstance(listed, list) else [listed]:
            # YAML reads Norwegian's unquoted code as false.
            codes.add("no" if tag is False else str(tag).split("-")[0].lower())
    if codes & {"no", "nb"}:
        codes |= {"no", "nb"}
    return {code for code in codes if len(code) == 2} or codes & {MULTILINGUAL}


def pools_first_token(folder: Path) -> bool:
    """Whether a passage's vector is its first token's, and not the mean of all."""
    pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
    return bool(pooling.get("pooling_mode_cls_token"))


def _best_weights(exists: Callable[[str], bool]) -> str:
    weights = next(filter(exists, _WEIGHTS), None)
    if weights is None or not exists(TOKENIZER):
        raise FileNotFoundError(f"it needs {TOKENIZER} and ONNX weights, such as onnx/model.onnx")
    return weights


def _cached(model: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(model, TOKENIZER)
    if isinstance(tokenizer, str) and any(Path(tokenizer).parent.joinpath(w).is_file() for w in _WEIGHTS):
        return Path(tokenizer).parent
    return None


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download, model_info

    # Unlike a download, this call does not retry, so a hub that is out of reach costs seconds at most.
    offered = {file.rfilename for file in model_info(model, timeout=_HUB_TIMEOUT_SECONDS).siblings or []}
    weights = _best_weights(offered.__contains__)
    # The tokenizer comes last: once it is in the cache, so is everything else.
    for name in (_CARD, _POOLING, f"{weights}_data", weights):
        if name in offered:
            hf_hub_download(model, name)
    return Path(hf_hub_download(model, TOKENIZER)).parent
