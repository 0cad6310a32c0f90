"""Turns text into vectors on this machine, and refuses an embedder whose vectors would mislead."""

import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from tracepin import extras
from tracepin.domain.errors import Failed

Vector = list[float]
Embedder = Callable[[Sequence[str]], list[Vector]]

MODEL = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 256
# The two of a pair mean the same, so they must be nearer to each other than to any other.
_PAIRS = [
    ("read a file from the disk", "load the file stored on disk"),
    ("wait for the network request", "block until the network request returns"),
    ("draw a red circle", "paint a circle in red"),
]
# Quantized models give slightly different vectors on different processors.
_SAME_EMBEDDER_COSINE = 0.98


class EmbedderRefused(Failed):
    code = "EMBEDDER_REFUSED"


def signature_of(embedder: Embedder, expected: Vector | None = None) -> Vector:
    """Checks it on known pairs. What it returns tells this embedder from any other."""
    texts = [text for pair in _PAIRS for text in pair]
    vectors = embedder(texts)
    for at, vector in enumerate(vectors):
        others = [_cosine(vector, each) for i, each in enumerate(vectors) if i // 2 != at // 2]
        if not _cosine(vector, vectors[at ^ 1]) > max(others) + 0.01:
            raise EmbedderRefused(
                "The embedder does not tell related sentences from unrelated ones. Delete `models` "
                "in the data folder and reindex with --vectors, or reindex with --no-vectors."
            )
    if expected and not is_same(vectors[0], expected):
        raise EmbedderRefused(
            "The index's vectors came from another embedder. Reindex with --vectors to redo them."
        )
    return vectors[0]


def is_same(signature: Vector, other: Vector) -> bool:
    return len(signature) == len(other) and _cosine(signature, other) > _SAME_EMBEDDER_COSINE


def local_embedder(folder: Path, *, may_fetch: bool) -> Embedder:
    if may_fetch:
        extras.require("vectors")
    try:
        model = _model_class()(MODEL, cache_dir=str(folder), local_files_only=not may_fetch)
    except Exception as error:  # fastembed passes on whatever the download or onnxruntime raises
        raise Failed(
            f"The embedding model {MODEL} could not be loaded ({type(error).__name__}). "
            "With a network, reindex with --vectors to fetch it; or reindex with --no-vectors.",
            code="EMBEDDER_UNAVAILABLE",
        ) from error
    model.model.tokenizer.enable_truncation(_MAX_TOKENS)
    # One at a time: in a batch, a quantized model's vector depends on the texts beside it.
    return lambda texts: [each.tolist() for each in model.embed(texts, batch_size=1)]


@cache
def _model_class() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        MODEL,
        PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=MODEL),
        dim=384,
        model_file="onnx/model_quantized.onnx",
    )
    return TextEmbedding


def _cosine(a: Vector, b: Vector) -> float:
    lengths = math.hypot(*a) * math.hypot(*b)
    return sum(x * y for x, y in zip(a, b, strict=True)) / lengths if lengths else 0
