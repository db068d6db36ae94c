"""How much each word counts in the model's embedding of a text.

The model embeds bags of random words. Each bag's embedding is fitted as a weighted sum of its
words' own embeddings, and a word's salience is its mean weight relative to its bag-mates. So
"invoice" counts for more than "provide", although it is not much rarer.
"""

from pathlib import Path

import numpy as np

from encoder import Matrix, embed, unit
from vocabulary import ENGLISH_MODEL

BAG = 6
COMMON = 7_000


def salience(words: list[str], cache: Path) -> Matrix:
    random = np.random.default_rng(0)
    # Common words decide most prompts, so they are sampled more often.
    rounds = [len(words)] * 2 + [COMMON] * 5
    bags = np.concatenate([random.permutation(n)[: n - n % BAG] for n in rounds]).reshape(-1, BAG)
    alone = unit(embed(ENGLISH_MODEL, words, cache))
    together = unit(embed(ENGLISH_MODEL, [" ".join(words[i] for i in bag) for bag in bags], cache))
    members = (alone - alone.mean(axis=0))[bags]
    target = members @ (together - together.mean(axis=0))[:, :, None]
    shares = np.linalg.solve(members @ members.swapaxes(1, 2) + 0.02 * np.eye(BAG), target)[..., 0]
    observed = np.log(shares.clip(0.03))
    seen = np.bincount(bags.ravel(), minlength=len(words))
    strength = np.zeros(len(words))
    for _ in range(20):
        bag_level = (observed - strength[bags]).mean(axis=1, keepdims=True)
        total = np.bincount(bags.ravel(), (observed - bag_level).ravel(), len(words))
        strength = total / (seen + 0.5)
    relative: Matrix = np.exp(strength).astype(np.float32)
    return relative
