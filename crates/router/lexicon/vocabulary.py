"""Which words of each language the lexicon holds, commonest first."""

import re
from importlib.resources import files
from pathlib import Path

import Stemmer  # type: ignore[import-not-found]
from spellchecker import SpellChecker

from encoder import tokenizer_of

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def lines(name: str) -> list[str]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def stop_words(language: str) -> list[str]:
    rows = (line.split() for line in lines("stop.txt"))
    return [word for row in rows if row[0] == language for word in row[1:]]


def glossary() -> dict[str, list[str]]:
    """Chinese and Portuguese terms, each with its English words."""
    pairs = (line.split("=") for line in lines("glossary.txt"))
    return {term: words.split() for words, terms in pairs for term in terms.split()}


def technical() -> list[str]:
    listed = [word for line in lines("technical.txt") for word in line.split()]
    return listed + [word for words in glossary().values() for word in words]


def tokens(model: str, pattern: str) -> list[str]:
    """The model's tokens that match. Both models number their tokens by falling frequency."""
    numbers: dict[str, int] = tokenizer_of(model).get_vocab()
    matches = (re.fullmatch(pattern, token) for token in sorted(numbers, key=numbers.__getitem__))
    return list(dict.fromkeys(match[1].lower() for match in matches if match))


def dictionary(language: str, pattern: str) -> list[str]:
    counts: dict[str, int] = SpellChecker(language=language).word_frequency.dictionary
    words = sorted(counts, key=lambda word: (-counts[word], word))
    return [word for word in words if re.fullmatch(pattern, word)]


def first_of_each_stem(words: list[str], language: str) -> dict[str, str]:
    stemmer = Stemmer.Stemmer(language)
    first: dict[str, str] = {}
    for word in words:
        first.setdefault(stemmer.stemWord(word), word)
    return first


def english() -> list[str]:
    """The English model's whole words, technical ones, then one for each further common stem."""
    whole = tokens(ENGLISH_MODEL, "([a-z]{2,})")
    spelled = dictionary("en", "[a-z]{3,}")
    on_the_web = set(tokens(MULTILINGUAL_MODEL, "▁([A-Za-z]{3,})"))
    further = [word for word in spelled if word in on_the_web] + spelled[:35_000]
    stems = first_of_each_stem(whole + further, "english")
    return list(dict.fromkeys([*whole, *technical(), *stems.values()]))


def plain_english() -> set[str]:
    """The words fit to be a gloss or a neighbour: few names, rarities or foreign words."""
    common = set(dictionary("en", "[a-z]{3,}")[:20_000])
    written = set(tokens(ENGLISH_MODEL, "([a-z]{3,})"))
    return common & written | {*technical(), *stop_words("en")}


def chinese() -> list[str]:
    """The multilingual model's Chinese words, then jieba's commonest, without names."""
    han = "[\u4e00-\u9fff]"
    text = files("jieba").joinpath("dict.txt").read_text(encoding="utf-8")
    rows = [line.split() for line in text.splitlines()]
    rows.sort(key=lambda row: -int(row[1]))
    common = [word for word, _, kind in rows if kind[:2] not in ("nr", "ns", "nt", "m")]
    common = [word for word in common if re.fullmatch(han + "{2,3}", word)]
    # The model also has tokens that join a word to a particle, and would hide that word.
    real, particles = {row[0] for row in rows}, set("的了是在和与把给对我你这个一有不也都就很")
    whole = tokens(MULTILINGUAL_MODEL, f"({han}{{1,4}})")
    whole = [word for word in whole if word in real or not particles & set(word)]
    return list(dict.fromkeys(whole + common[:16_000]))


def portuguese() -> list[str]:
    """Words that the multilingual model holds whole, then one for each further common stem."""
    spelled = dictionary("pt", "[a-zà-ü]{3,}")
    on_the_web = set(tokens(MULTILINGUAL_MODEL, "▁([A-Za-zà-ü]{3,})"))
    whole = [word for word in spelled if word in on_the_web]
    further = first_of_each_stem(whole + spelled[:45_000], "portuguese").values()
    kept = {*whole, *further}
    return [word for word in spelled if word in kept]
