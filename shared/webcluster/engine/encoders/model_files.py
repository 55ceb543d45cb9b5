"""Finds a sentence encoder's files: in a folder, in the hub's cache, or on the model hub."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

MAX_TOKENS = 128
TOKENIZER = "tokenizer.json"
CARD = "README.md"
CONFIG = "config.json"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
SAFETENSORS = "model.safetensors"

# The commits that the default models were measured with. `name@revision` asks for any other.
PINNED_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
# As Transformers.js, Optimum and Sentence Transformers name their exports; 8-bit first, being twice as fast.
_WEIGHTS = [
    folder + name
    for name in ("model_quantized.onnx", "model_quint8_avx2.onnx", "model_int8.onnx", "model.onnx")
    for folder in ("onnx/", "")
] + [SAFETENSORS]
_CONVERSION_VERSION = 2  # raise it when conversion.py writes another graph
_HUB_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class ModelFiles:
    folder: Path  # with the tokenizer and the settings
    weights: Path  # an ONNX file


def find(model: str) -> ModelFiles | None:
    """The files of a folder or hub name, or None if they must be fetched first. Sends no request."""
    folder = _local_folder(model)
    if folder is None:
        return None
    weights = _onnx_path(model, folder)
    return ModelFiles(folder, weights) if weights.is_file() else None


def fetch(model: str) -> ModelFiles:
    """The model's files, downloaded and converted as far as need be. Safe in several processes at once."""
    folder = _local_folder(model) or _download(model)
    weights = _onnx_path(model, folder)
    if not weights.is_file():
        from webcluster.engine.encoders.conversion import convert_once  # slow to import

        convert_once(folder, weights)
    return ModelFiles(folder, weights)


def _onnx_path(model: str, folder: Path) -> Path:
    """The published ONNX file, or else the place of the converted one."""
    weights = folder / _best_weights(lambda name: (folder / name).is_file())
    if weights.name != SAFETENSORS:
        return weights
    from huggingface_hub import cached_assets_path

    # A snapshot is named by its commit, which stays true when the cache is copied to another machine.
    source = f"{folder.resolve()} {weights.stat().st_mtime_ns}" if _is_folder(model) else folder.name
    key = hashlib.sha256(f"{_CONVERSION_VERSION} {source} {weights.stat().st_size}".encode()).hexdigest()
    return cached_assets_path("webcluster", "onnx", key[:32]) / "model.onnx"


def _best_weights(exists: Callable[[str], bool]) -> str:
    weights = next(filter(exists, _WEIGHTS), None)
    if weights is None or not exists(TOKENIZER):
        raise FileNotFoundError(f"it needs {TOKENIZER}, and onnx/model.onnx or {SAFETENSORS}")
    return weights


def _is_folder(model: str) -> bool:
    return Path(model).expanduser().is_dir()


def _local_folder(model: str) -> Path | None:
    if _is_folder(model):
        return Path(model).expanduser()
    if Path(model).expanduser().is_absolute() or model.startswith("."):
        raise FileNotFoundError("there is no such folder")
    from huggingface_hub import try_to_load_from_cache

    repository, revision = _repository(model)
    tokenizer = try_to_load_from_cache(repository, TOKENIZER, revision=revision)
    if isinstance(tokenizer, str) and any(Path(tokenizer).parent.joinpath(w).is_file() for w in _WEIGHTS):
        return Path(tokenizer).parent
    return None


def _repository(model: str) -> tuple[str, str | None]:
    repository, _, revision = model.partition("@")
    return repository, revision or PINNED_REVISIONS.get(repository)


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download, model_info

    repository, revision = _repository(model)
    # Unlike a download, this call does not retry, so a hub that is out of reach costs seconds at most.
    listing = model_info(repository, revision=revision, timeout=_HUB_TIMEOUT_SECONDS)
    offered = {file.rfilename for file in listing.siblings or []}
    weights = _best_weights(offered.__contains__)
    # The tokenizer comes last: once it is in the cache, so is everything else.
    for name in (CARD, CONFIG, POOLING, PROMPTS, f"{weights}_data", weights):
        if name in offered:
            hf_hub_download(repository, name, revision=revision)
    return Path(hf_hub_download(repository, TOKENIZER, revision=revision)).parent
