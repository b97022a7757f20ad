"""Ranking tools for a line, by a linear classifier that is fitted on their example phrasings."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array
lazy from sklearn.linear_model import LogisticRegression  # Slow to import, and needed once.

from knowledge.base.bundled import RESOURCES
from knowledge.base.files import fingerprint, replacing
from knowledge.base.wording import HANGUL
from knowledge.embedding import Embedder, Vectors
from tools.declaration import Examples, Tool, bundled_examples
from tools.language.scan import scan
from tools.language.words import NAMES, Mention, Words, is_free
from tools.sites.alarms import Alarm, Alarms
from tools.sites.site import Snapshot

FOLLOW_UP, SEVERAL_STEPS = "follow_up", "several_steps"
"""Sorts of line that are learned like tools, though no one tool answers them."""
MASKS = {"camera": "Ⓒ", "area": "Ⓐ", "scenario": "Ⓢ", "alarm": "Ⓛ", "number": "Ⓝ", "duration": "Ⓓ", "clock": "Ⓣ"}
LOOSENESS, MENTION_WEIGHT, MEANING_WEIGHT = 120, 0.5, 0.7
# In examples, "{camera}" and the like are the ids of this site.
EXAMPLE_SITE = Snapshot.model_validate(
    {
        "name": "",
        "cameras": [{"id": "{camera}", "name": "", "detection_interval_s": 1, "sensitivity": 0}],
        "areas": [{"name": "Examplearea"}],
        "scenarios": [{"id": "{scenario}", "name": "", "camera": "{camera}"}],
        "alarms": Alarms().including([Alarm("{alarm}", "{camera}", ("",), datetime(2000, 1, 1, tzinfo=UTC))]),
    }
)


@dataclass(frozen=True)
class Intent:
    tool: str
    examples: Examples


@dataclass(frozen=True)
class Ranked:
    intent: Intent
    probability: float


def intents_of(tools: Iterable[Tool]) -> list[Intent]:
    named = [(tool.name, tool.examples) for tool in tools]
    named += [(name, bundled_examples(name)) for name in (FOLLOW_UP, SEVERAL_STEPS)]
    return [Intent(name, group) for name, groups in named for group in groups]


def example_words(phrase: str) -> Words:
    return scan(phrase.replace("{area}", " Examplearea"), EXAMPLE_SITE)


class Ranker:
    def __init__(self, tools: Iterable[Tool], embedder: Embedder, cache_folder: Path) -> None:
        self._intents, self._embedder = intents_of(tools), embedder
        # The fit depends on how words are scanned, too.
        sources = [*RESOURCES.glob("language/*.toml"), *Path(__file__).parent.glob("language/*.py"), Path(__file__)]
        version = fingerprint(self._intents, embedder.name, [path.read_bytes() for path in sorted(sources)])
        path = cache_folder / f"ranker-{version}.npz"
        try:
            with np.load(path) as saved:
                fitted = dict(saved)
        except OSError, ValueError, EOFError, zipfile.BadZipFile:
            fitted = self._fit()
            for outdated in cache_folder.glob("ranker-*.npz"):
                outdated.unlink(missing_ok=True)
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.savez(file, **fitted)
        self._columns = {name: column for column, name in enumerate(fitted["names"].tolist())}
        self._rarity, self._weights = fitted["rarity"], fitted["weights"]

    def rank(self, words: Words) -> list[Ranked]:
        # One word of a name, such as "welding", may as well be meant as the plain word.
        literal = Words(words.text, tuple(mention for mention in words.mentions if not mention.partial))
        scores = np.mean([self._scores(reading) for reading in {words, literal}], axis=0)
        odds = np.exp(scores - scores.max())
        return [Ranked(self._intents[index], float(odds[index] / odds.sum())) for index in np.argsort(-odds)]

    def strange_words(self, words: Words) -> list[Mention]:
        """Those that mention nothing and that no example uses. A Korean word goes by its start, as endings vary."""
        return [
            Mention("strange", word[0], *word.span())
            for word in re.finditer(r"[가-힣]{2,}|[A-Za-z']{3,}", words.text)
            if is_free(*word.span(), words.mentions)
            and (f"<{word[0][:2]}" if HANGUL.match(word[0]) else f"<{word[0].lower()}>") not in self._columns
        ]

    def _scores(self, words: Words) -> Vectors:
        columns, values = _row(words, self._embedder.embed([_generalised(words)])[0], self._columns, self._rarity)
        return np.asarray(values @ self._weights[columns])

    def _fit(self) -> dict[str, Any]:
        labelled = [
            (example_words(phrase), label)
            for label, intent in enumerate(self._intents)
            for phrases in intent.examples.phrases.values()
            for phrase in phrases
        ]
        lines, labels = zip(*labelled, strict=True)
        counts = Counter(name for words in lines for group in _feature_groups(words) for name in group)
        columns = {name: column for column, name in enumerate(sorted(name for name in counts if counts[name] > 1))}
        rarity = np.log1p(len(lines) / np.array([counts[name] for name in columns], np.float32))
        meanings = self._embedder.embed([_generalised(words) for words in lines])
        places, values = zip(*(_row(*pair, columns, rarity) for pair in zip(lines, meanings, strict=True)), strict=True)
        table = csr_array((np.concatenate(values), np.concatenate(places), np.cumsum([0, *map(len, places)])))
        model = LogisticRegression(alpha=1 / LOOSENESS, fit_intercept=False, max_iter=300, tol=3e-5).fit(table, labels)
        return {"names": np.array(list(columns)), "rarity": rarity, "weights": model.coef_.T.astype(np.float32)}


def _row(words: Words, meaning: Vectors, columns: dict[str, int], rarity: Vectors) -> tuple[list[int], Vectors]:
    """The columns and values of a line's features, with the embedder's after the named ones."""
    places, values = [], []
    for group, weight in zip(_feature_groups(words), (1, MENTION_WEIGHT), strict=True):
        known = sorted(columns[name] for name in group if name in columns)
        places += known
        values.append(weight * rarity[known] / np.linalg.norm(rarity[known]))
    places += range(len(columns), len(columns) + len(meaning))
    return places, np.concatenate([*values, MEANING_WEIGHT * meaning], dtype=np.float32)


def _feature_groups(words: Words) -> tuple[set[str], set[str]]:
    """Pieces of the wording, with names and values masked; and what is mentioned, singly and in pairs."""
    text = words.rewritten(_respellings(words) | {mention: MASKS[mention.kind] for mention in words.of(*MASKS)}).lower()
    tokens = ["^", *re.findall(r"[가-힣]+|[a-z']+|\S", text), "$"]
    pieces = {f"{first} {second}" for first, second in pairwise(tokens)}
    for token in tokens[1:-1]:
        padded = f"<{token}>"
        sizes = (1, 2, 3) if HANGUL.match(token) else (3, 4, 5)
        pieces |= {padded[start : start + size] for size in sizes for start in range(len(padded) - size + 1)}
        pieces.add(padded)
    ending = "".join(tokens[1:-1]).rstrip(".!~")
    pieces |= {f"{ending[-size:]}$" for size in (1, 2, 3)}
    labels = sorted({f"{m.kind}:{m.role if m.kind in (*MASKS, 'period', 'type') else m.value}" for m in words.mentions})
    labels += sorted({mention.kind for mention in words.mentions})
    counts = {f"{kind}*2" for kind in ("setting", "camera", "number", "duration") if len(words.values(kind)) > 1}
    pairs = {f"{first}+{second}" for place, first in enumerate(labels) for second in labels[place + 1 :]}
    return pieces, {f"#{name}" for name in {*labels, *pairs, *counts} or {"nothing"}}


def _respellings(words: Words) -> dict[Mention, str]:
    return {mention: mention.spelling for mention in words.mentions if mention.spelling}


def _generalised(words: Words) -> str:
    """The line without this site's names, which would only distract the embedder."""
    return words.rewritten(_respellings(words) | {mention: mention.kind for mention in words.of(*NAMES)}).lower()
