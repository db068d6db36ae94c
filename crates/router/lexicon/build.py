"""Rebuilds lexicon.bin, the router's word vectors and glosses. NOTICE credits its sources.

    pip install -r requirements.txt
    python build.py CACHE_FOLDER

It takes about six CPU minutes. `src/lexicon.rs` describes the layout.
"""

import struct
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import Stemmer  # type: ignore[import-not-found]
from numpy.typing import NDArray

import vocabulary
from encoder import Matrix, embed, unit
from salience import salience

DIMENSIONS = 256
LINKS = 4
STOP = 0xFFFF

# English word numbers, each with a weight from 0 to 1.
Links = list[tuple[int, float]]


def key(kind: str, text: str) -> int:
    """48 bits of the hash in `src/table.rs`."""
    value, mask = 0xCBF29CE484222325, 2**64 - 1
    for byte in (kind + text).encode():
        value = (value ^ byte) * 0x100000001B3 & mask
    value = (value ^ value >> 32) * 0x9E3779B97F4A7C15 & mask
    return value >> 16


def unaccented(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def reduced(raw: Matrix) -> Matrix:
    """The main components, slightly whitened, then rotated so that each bit counts equally."""
    centred = unit(raw - raw[:20_000].mean(axis=0))
    variances, axes = np.linalg.eigh(centred[:20_000].T @ centred[:20_000])
    main = centred @ axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** 0.15
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    return unit((main @ rotation).astype(np.float32))


def nibbles(vectors: Matrix) -> NDArray[np.uint8]:
    """Four bits for each dimension, at the best even step for a normal distribution."""
    levels = (np.floor(vectors * DIMENSIONS**0.5 / 0.335).clip(-8, 7) + 8).astype(np.uint8)
    packed: NDArray[np.uint8] = levels[:, : DIMENSIONS // 2] | levels[:, DIMENSIONS // 2 :] << 4
    return packed


def nearest(rows: Matrix, targets: Matrix, penalty: Matrix) -> Iterator[Links]:
    """For each row, the closest targets and their cosines, best first after the penalty."""
    for start in range(0, len(rows), 512):
        cosines = rows[start : start + 512] @ targets.T
        for row, best in zip(cosines, np.argpartition(penalty - cosines, 16)[:, :16], strict=True):
            yield [(int(i), float(row[i])) for i in best[np.argsort(penalty[best] - row[best])]]


def encoded(links: Links) -> bytes:
    padded = (links + [(0, 0.0)] * LINKS)[:LINKS]
    return b"".join(struct.pack("<HB", word, round(255 * min(w, 1))) for word, w in padded)


class Lexicon:
    def __init__(self, cache: Path) -> None:
        self.cache = cache
        self.words = vocabulary.english()
        self.numbers = {word: number for number, word in enumerate(self.words)}
        self.stop = set(vocabulary.stop_words("en"))
        self.keys = {key("e", word): STOP for word in sorted(self.stop)}
        self.glosses: list[bytes] = []
        # Words that share a stem are one term, numbered as the commonest of them.
        first: dict[str, int] = {}
        stems = Stemmer.Stemmer("english").stemWords(self.words)
        self.terms = [first.setdefault(stem, number) for number, stem in enumerate(stems)]
        for kind, numbers in (("e", self.numbers), ("E", first)):
            for text, number in numbers.items():
                self.keys.setdefault(key(kind, text), number)
        usable = vocabulary.plain_english()
        self.targets = [number for number, word in enumerate(self.words) if word in usable]

    def distinct(self, found: Links, other_than: int = -1) -> Links:
        """Turns targets into words, and keeps the first of each term."""
        first: dict[int, tuple[int, float]] = {}
        for target, cosine in found:
            word = self.targets[target]
            first.setdefault(self.terms[word], (word, cosine))
        return [link for term, link in first.items() if term != other_than]

    def english(self) -> bytes:
        vectors = reduced(embed(vocabulary.ENGLISH_MODEL, self.words, self.cache))
        weights = salience(self.words, self.cache).clip(max=1.3) / 1.3
        close = nearest(vectors, vectors[self.targets], np.zeros(len(self.targets), np.float32))
        rows = []
        for term, vector, weight, found in zip(self.terms, nibbles(vectors), weights, close):
            related = [
                (w, c) for w, c in self.distinct(found, term) if self.words[w] not in self.stop
            ]
            links = encoded([(self.terms[word], c) for word, c in related if c > 0.55])
            rows.append(vector.tobytes() + struct.pack("<HBx", term, round(255 * weight)) + links)
        return b"".join(rows)

    def translations(self, foreign: list[str]) -> Iterator[Links | None]:
        """The English words for each foreign one, or None if it is a stop word."""
        english = [self.words[number] for number in self.targets]
        both = embed(vocabulary.MULTILINGUAL_MODEL, english + foreign, self.cache)
        targets, rows = (unit(part - part.mean(axis=0)) for part in np.split(both, [len(english)]))
        # Some words are near to everything. They, and rare words, must be nearer to be chosen.
        crowding = np.sort(targets @ rows[::8].T, axis=1)[:, -4:].mean(axis=1)
        rarity = np.log(np.array(self.targets).clip(500, 15_000), dtype=np.float32)
        for word, found in zip(foreign, nearest(rows, targets, 0.3 * crowding + 0.02 * rarity)):
            (best, cosine), *others = self.distinct(found)[:3]
            # A lone Chinese character is mostly a scrap of some word that the lexicon lacks.
            trust = float(np.clip((cosine - 0.4) / 0.45, 0.05, 1)) * (0.4 if len(word) == 1 else 1)
            close = [w for w, c in others if c > cosine - 0.1 and self.words[w] not in self.stop]
            shares = [0.7, 0.35, 0.25] if close else [1]
            links = [(w, trust * share) for w, share in zip([best, *close], shares)]
            yield None if self.words[best] in self.stop else links

    def add_foreign(self, language: str, words: list[str], glossary: dict[str, list[str]]) -> None:
        entries: dict[str, Links | None] = dict.fromkeys(vocabulary.stop_words(language))
        for term, english in glossary.items():
            entries[term] = [(self.numbers[word], len(english) ** -0.3) for word in english]
        for word, links in zip(words, self.translations(words), strict=True):
            entries.setdefault(word, links)
        stemmer = Stemmer.Stemmer("portuguese")
        for word, links in entries.items():
            spellings = [("z", word)] if language == "zh" else [("p", unaccented(word))]
            if language == "pt" and links:
                spellings.append(("P", unaccented(stemmer.stemWord(word))))
            for kind, text in spellings:
                self.keys.setdefault(key(kind, text), len(self.glosses) if links else STOP)
            if links:
                self.glosses.append(encoded(links))

    def build(self) -> bytes:
        english, glossary = self.english(), vocabulary.glossary()
        chinese = {term: words for term, words in glossary.items() if term[0] >= "\u4e00"}
        portuguese = {term: words for term, words in glossary.items() if term not in chinese}
        self.add_foreign("zh", vocabulary.chinese(), chinese)
        self.add_foreign("pt", vocabulary.portuguese(), portuguese)
        assert max(len(self.words), len(self.glosses)) < STOP
        keys = b"".join(struct.pack("<Q", k << 16 | row) for k, row in sorted(self.keys.items()))
        header = struct.pack("<II", len(self.keys), len(self.words))
        return header + keys + english + b"".join(self.glosses)


if __name__ == "__main__":
    Path(__file__).with_name("lexicon.bin").write_bytes(Lexicon(Path(sys.argv[1])).build())
