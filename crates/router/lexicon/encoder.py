"""Embeds words and short phrases with a sentence-transformers BERT model, in NumPy."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer  # type: ignore[import-untyped]

Matrix = NDArray[np.float32]
BATCH = 64


def tokenizer_of(model: str) -> Tokenizer:
    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json"))
    tokenizer.no_padding()
    return tokenizer


def unit(rows: Matrix) -> Matrix:
    scaled: Matrix = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
    return scaled


class Encoder:
    def __init__(self, model: str) -> None:
        config = json.loads(Path(hf_hub_download(model, "config.json")).read_text())
        self.layers: int = config["num_hidden_layers"]
        self.heads: int = config["num_attention_heads"]
        self.weights: dict[str, Matrix] = load_file(hf_hub_download(model, "model.safetensors"))
        self.tokenizer = tokenizer_of(model)

    def embed(self, words: list[str]) -> dict[str, Matrix]:
        """The mean of each word's token states. Words of one length share a batch: no padding."""
        by_length: dict[int, list[tuple[str, list[int]]]] = defaultdict(list)
        for word in words:
            ids = self.tokenizer.encode(word).ids
            by_length[len(ids)].append((word, ids))
        vectors: dict[str, Matrix] = {}
        for group in by_length.values():
            for start in range(0, len(group), BATCH):
                names, batch = zip(*group[start : start + BATCH], strict=True)
                vectors.update(zip(names, self.states(np.array(batch)).mean(axis=1), strict=True))
        return vectors

    def states(self, ids: NDArray[np.int64]) -> Matrix:
        count, length = ids.shape
        x = self.weights["embeddings.word_embeddings.weight"][ids]
        x += self.weights["embeddings.position_embeddings.weight"][:length]
        x += self.weights["embeddings.token_type_embeddings.weight"][0]
        x = self.normalise(x.reshape(count * length, -1), "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self.layers)):
            query, key, value = (
                self.dense(x, f"{layer}.attention.self.{part}")
                .reshape(count, length, self.heads, -1)
                .swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5
            attention = np.exp(scores - scores.max(axis=-1, keepdims=True))
            attention /= attention.sum(axis=-1, keepdims=True)
            mixed = (attention @ value).swapaxes(1, 2).reshape(x.shape)
            x += self.dense(mixed, f"{layer}.attention.output.dense")
            x = self.normalise(x, f"{layer}.attention.output")
            inner = self.dense(x, f"{layer}.intermediate.dense")
            gelu = 0.5 * inner * (1 + np.tanh(inner * (0.7978846 + 0.0356774 * inner * inner)))
            x = self.normalise(x + self.dense(gelu, f"{layer}.output.dense"), f"{layer}.output")
        return x.reshape(count, length, -1)

    def dense(self, x: Matrix, name: str) -> Matrix:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def normalise(self, x: Matrix, name: str) -> Matrix:
        centred = x - x.mean(axis=-1, keepdims=True)
        scaled: Matrix = centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-12)
        name += ".LayerNorm"
        return scaled * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]


def embed(model: str, words: list[str], cache: Path) -> Matrix:
    """One row per word. Rows are kept in `cache`, so a change to a word list costs seconds."""
    path = cache / f"{model.split('/')[-1]}.npz"
    known: dict[str, Matrix] = {}
    if path.exists():
        with np.load(path) as saved:
            known = dict(zip(saved["words"].tolist(), saved["vectors"], strict=True))
    missing = [word for word in dict.fromkeys(words) if word not in known]
    if missing:
        known |= Encoder(model).embed(missing)
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, words=np.array(list(known)), vectors=np.stack(list(known.values())))
    return np.stack([known[word] for word in words])
