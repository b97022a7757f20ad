"""The terms that keyword search matches: English stems, numbers, and pairs of Hangul syllables."""

import re
import threading
import unicodedata
import zlib
from collections import Counter
from functools import lru_cache

import Stemmer

from knowledge.base.bundled import bundled_table

Sparse = dict[int, float]
SATURATION, LENGTH_WEIGHT, USUAL_PAGE_TERMS = 1.2, 0.6, 350  # BM25's k1, b and average length
WORD = re.compile(r"[a-z]+|\d+(?:\.\d+)*")
CODE = re.compile(
    r"(?<![a-z])[a-z]{1,5}[-.]?\d+[a-z]*|(?<![a-z])[a-z]{1,2}(?:[-.][a-z]{1,5})+|\d+조의\d+|\d+[가-힣]"
)  # E.07, O-Volt, 38조
HANGUL_RUN = re.compile(r"[가-힣]+(?:\s+[가-힣]+)*")
STOP_WORDS = frozenset(bundled_table("language/search")["stop_words"].split())
_stemmer, _stemmer_lock = Stemmer.Stemmer("english"), threading.Lock()


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def terms_of(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    terms = [stem(word) for word in WORD.findall(text) if word not in STOP_WORDS]
    terms += [re.sub(r"[-.]|(?<=[a-z.-])0+(?=\d)", "", code) for code in CODE.findall(text)]
    # Korean spacing is unreliable in PDFs, and particles stick to their words.
    for run in HANGUL_RUN.findall(text):
        syllables = "".join(run.split())
        terms += [syllables[start : start + 2] for start in range(max(1, len(syllables) - 1))]
    return terms


def dimension_of(term: str) -> int:
    return zlib.crc32(term.encode())


def page_vector(text: str) -> Sparse:
    """BM25's term weights; the query carries each term's rarity."""
    counts = Counter(map(dimension_of, terms_of(text)))
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * counts.total() / USUAL_PAGE_TERMS)
    return {dimension: count * (SATURATION + 1) / (count + damping) for dimension, count in counts.items()}
