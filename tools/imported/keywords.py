"""BM25 over operations, in which a name, title or path counts for more than a description or a field."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from knowledge.embedding import Vectors
from knowledge.terms import stem
from tools.imported.graph import Node
from tools.imported.operation import Operation
from tools.imported.terms import Term, effect_of, pieces_of, stems_of, word_list

SATURATION, LENGTH_WEIGHT, BEST_SCORE = 1.2, 0.5, 4.0
LARGEST_VOCABULARY = 1500
WEIGHTS = {"description": 0.5, "fields": 0.15, "synonym": 0.6, "translation": 1.9, "name": 0.5}


def _headings(operation: Operation) -> list[str]:
    path = " ".join(part for part in operation.path.split("/") if "{" not in part) if operation.is_rest else ""
    return [operation.name, operation.title, path]


def _fields(operation: Operation) -> str:
    inputs = [str(word) for field in operation.inputs for word in (field.name, *field.shape.get("enum", ()))]
    return " ".join(inputs + [name for listed in operation.outputs for name in (*listed.names, *listed.fields)])


def vocabulary_of(operations: Sequence[Operation]) -> dict[str, str]:
    """One spelling for each stem, those of headings first."""
    texts = [text for operation in operations for text in _headings(operation)] + list(map(_fields, operations))
    words = {
        stem(word): word for word in reversed(pieces_of(" ".join(texts))) if len(word) > 1 and not word.isdecimal()
    }
    in_order = dict.fromkeys(found for found in stems_of(" ".join(texts)) if found in words)
    return {found: words[found] for found in list(in_order)[:LARGEST_VOCABULARY]}


class Keywords:
    def __init__(self, operations: Sequence[Operation], nodes: Sequence[Node]) -> None:
        headings = [
            [word for text in _headings(operation) for word in set(stems_of(text))] + [stem(node.effect), *node.lists]
            for operation, node in zip(operations, nodes, strict=True)
        ]
        self.headings = list(map(set, headings))
        self._all_headings = set[str]().union(*self.headings)
        counts = list(map(_counts, operations, headings, strict=False))
        lengths = np.array([sum(count.values()) for count in counts])
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / lengths.mean())
        places: dict[str, dict[int, float]] = defaultdict(dict)
        for number, count in enumerate(counts):
            for word, weight in count.items():
                places[word][number] = weight * (SATURATION + 1) / (weight + damping[number])
        self._postings = {
            word: (np.array(list(found)), np.array(list(found.values()))) for word, found in places.items()
        }
        self._rarity = {
            word: min(1, float(np.log1p(len(counts) / weights.clip(max=1).sum()) / np.log1p(len(counts))))
            for word, (_, weights) in self._postings.items()
        }
        self._topics = [
            {
                word
                for word in (*stems_of(o.summary or o.name), node.thing)
                if word in places and effect_of(word) != "read"
            }
            for o, node in zip(operations, nodes, strict=True)
        ]

    def knows(self, word: str) -> bool:
        return word in self._postings

    def is_heading(self, word: str) -> bool:
        return word in self._all_headings

    def likenesses(self, term: Term) -> dict[str, float]:
        alike = WEIGHTS["synonym" if term.own.isascii() else "translation"]
        own = {} if term.own in word_list("filler") else {term.own: 1.0}
        if effect_of(term.own) == "other":  # Closing or approving is often done by an update.
            own[stem("update")] = alike
        return {word: share for word, share in (dict.fromkeys(term.alike, alike) | own).items() if self.knows(word)}

    def shares(self, terms: Sequence[Term], likenesses: Sequence[dict[str, float]]) -> Vectors:
        """What each term adds to each operation's score, by the best of the words that may stand for it."""
        shares = np.zeros((len(terms), len(self.headings)), np.float32)
        for row, term, likeness in zip(shares, terms, likenesses, strict=True):
            for word, share in likeness.items():
                numbers, weights = self._postings[word]
                # A rare synonym makes a common word no more telling.
                rarity = min(self._rarity[word], 0.1 + self._rarity.get(term.own, 1))
                row[numbers] = np.maximum(
                    row[numbers], weights * rarity * share * (WEIGHTS["name"] if term.is_name else 1)
                )
        return np.asarray(shares * BEST_SCORE / (shares.sum(axis=0).max(initial=0) or 1))

    def covered(self, number: int, said: set[str]) -> float:
        """How much of what the operation is about was said: "list pumps" is not "list pump alarms"."""
        topic = self._topics[number]
        return sum(self._rarity[word] for word in topic & said) / (sum(self._rarity[word] for word in topic) or 1)


def _counts(operation: Operation, heading: list[str]) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float, Counter(heading))
    for part, text in (("description", f"{operation.description} {operation.tags}"), ("fields", _fields(operation))):
        for word in set(stems_of(text)):
            counts[word] += WEIGHTS[part]
    return counts
