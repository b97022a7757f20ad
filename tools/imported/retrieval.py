"""Finding operations for a request: BM25, meaning if there is an embedder, and the graph for what must come first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from knowledge.embedding import Embedder, Vectors
from knowledge.terms import stem
from tools.imported.graph import Edge, Node, search_input
from tools.imported.keywords import Keywords, vocabulary_of
from tools.imported.operation import Operation
from tools.imported.terms import Term, effect_of, pieces_of, terms_in, wanted_effects

CONSIDERED, NEIGHBOURS, MOST_STRANGE_WORDS = 60, 4, 4
# Fitted on the development sets that docs/measurements.md names.
WEIGHTS = {
    "meaning": 0.5,
    "neighbour": 0.22,
    "covered": 0.6,
    "thing": 0.4,
    "bridge": 1.0,
    "effect": 1.1,
    "length": 0.09,
    "repeated": 0.3,
    "step_back": 0.4,
    "step_on": 1.3,
    "sureness": 1.0,
    "own_merit": 0.2,
    "rival": 1.0,
    "by_name": 2.9,
    "name_sort": 0.4,
    "uses_name": 0.64,
}


def texts_to_embed(operations: Sequence[Operation]) -> list[str]:
    """Each operation in a few tokens, since there may be a thousand; and then each word that they use."""
    texts = [
        o.summary if len(o.summary.split()) > 2 else f"{' '.join(pieces_of(o.name))}: {o.title}"[:160]
        for o in operations
    ]
    return [*texts, *vocabulary_of(operations).values()]


@dataclass(frozen=True)
class Match:
    number: int
    score: float


@dataclass(frozen=True)
class _Reading:
    matches: list[Match]
    shares: Vectors
    """What each word adds to each operation's score."""
    name_sorts: dict[str, float] | None
    """If the words hold a proper name: how far behind each sort of thing is, as the one that it names."""


class Retrieval:
    def __init__(
        self, operations: Sequence[Operation], nodes: Sequence[Node], vectors: Vectors | None, embedder: Embedder | None
    ) -> None:
        """The vectors are those of `texts_to_embed`."""
        self._nodes, self._embedder = nodes, None if vectors is None else embedder
        self.keywords, self._vocabulary = Keywords(operations, nodes), list(vocabulary_of(operations))
        self._meanings, self._word_meanings = np.split(
            np.empty(0, np.float32) if vectors is None else vectors, [len(nodes)]
        )
        self._effects = np.array([node.effect for node in nodes])
        self._things = np.array([node.thing for node in nodes])
        is_minor = np.array([o.deprecated or o.method in ("HEAD", "OPTIONS") for o in operations])
        self._burden = np.log1p([o.path.count("/") + o.path.count("{") for o in operations]) + 8 * is_minor
        self._searches = {n for n, o in enumerate(operations) if nodes[n].effect == "read" and search_input(o)}
        sorts = {nodes[number].thing for number in self._searches}
        self._sorts = {word: place for place, word in enumerate(self._vocabulary) if word in sorts}
        self._shows: dict[str, int] = {}
        for number in np.argsort(-self._burden).tolist():
            if nodes[number].effect == "read" and operations[number].path.endswith("}"):
                self._shows[nodes[number].thing] = number

    def matches(self, text: str) -> list[Match]:
        """The operations that the words themselves ask for, best first."""
        return self._read(text).matches

    def search(self, text: str, limit: int = 10) -> list[int]:
        """With their prerequisites. Each further place goes by preference to words that are not yet accounted for."""
        reading = self._read(text)
        merit = {match.number: match.score for match in reading.matches}
        found, needs, met = list[int](), list[tuple[int, str, float]](), Counter[str]()
        explained = np.zeros(len(reading.shares), np.float32)
        while len(found) < limit:
            standing = {n: s - WEIGHTS["repeated"] * float(reading.shares[:, n] @ explained) for n, s in merit.items()}
            for number, thing, score in needs:
                standing[number] = max(score - WEIGHTS["rival"] * met[thing], standing.get(number, -np.inf))
            best = max((n for n in standing if n not in found), key=standing.__getitem__, default=None)
            if best is None:
                break
            found.append(best)
            met.update({thing for number, thing, _ in needs if number == best})
            explained += (1 - explained) / 2 * (reading.shares[:, best] > 0.7 * reading.shares.max(axis=1))
            node = self._nodes[best]
            for edge in (edge for edge in node.edges if edge.kind != "complements"):
                cost = max(0, self._cost(edge, node, reading, merit))
                needs.append((edge.other, node.context.get(edge.input, ""), standing[best] - cost))
            if best in self._searches and node.thing in self._shows:  # A search result leads on to its details.
                needs.append((self._shows[node.thing], "", standing[best] - WEIGHTS["step_on"]))
        return found

    def _cost(self, edge: Edge, node: Node, reading: _Reading, merit: dict[int, float]) -> float:
        """How far a prerequisite ranks behind the operation that needs it."""
        is_outer = (
            edge.input != node.edges[-1].input and edge.kind == "requires" and node.context[edge.input] != node.thing
        )
        cost = WEIGHTS["step_back"] + WEIGHTS["sureness"] * (1 - edge.confidence + is_outer / 4)
        cost += WEIGHTS["own_merit"] * (reading.matches[0].score - merit.get(edge.other, reading.matches[-1].score))
        if reading.name_sorts is not None and edge.other in self._searches:
            cost += WEIGHTS["name_sort"] * reading.name_sorts.get(self._nodes[edge.other].thing, 0) - WEIGHTS["by_name"]
        return cost

    def _read(self, text: str) -> _Reading:
        terms = terms_in(text)
        joined = [stem(first.spelling + second.spelling) for first, second in pairwise(terms)]
        runs = [[term.spelling for term in run] for is_name, run in groupby(terms, lambda t: t.is_name) if is_name]
        names = [
            " ".join(run).title() for run in runs if not all(w.isdecimal() or self.keywords.knows(stem(w)) for w in run)
        ]
        terms = list(
            {
                t.own: t
                for t in [*terms, *(Term(word, word, frozenset()) for word in joined if self.keywords.knows(word))]
            }.values()
        )
        scores, name_sorts = -WEIGHTS["length"] * self._burden, dict[str, float]() if names else None
        likenesses = [self.keywords.likenesses(term) for term in terms]
        if self._embedder:
            strange = [n for n, t in enumerate(terms) if not (t.is_name or self.keywords.is_heading(t.own) or t.alike)][
                :MOST_STRANGE_WORDS
            ]
            whole, *parts = self._embedder.embed([text, *(terms[n].spelling for n in strange), *names[:1]])
            scores += WEIGHTS["meaning"] * _closeness(self._meanings, whole)
            for place, vector in zip(strange, parts, strict=False):
                likenesses[place] = self._neighbours(vector) | likenesses[place]
            if names and len(self._sorts) > 1:
                closeness = _closeness(self._word_meanings, parts[-1])[list(self._sorts.values())]
                name_sorts = dict(zip(self._sorts, (closeness.max() - closeness).tolist(), strict=True))
        shares = self.keywords.shares(terms, likenesses)
        scores += shares.sum(axis=0) + WEIGHTS["effect"] * np.isin(self._effects, wanted_effects(text, terms))
        said = {word for likeness in likenesses for word in likeness}
        scores += WEIGHTS["thing"] * np.isin(self._things, list(said))
        matches = [
            Match(
                n,
                scores[n]
                + WEIGHTS["covered"] * self.keywords.covered(n, said)
                + WEIGHTS["bridge"] * self._bridges(n, said, bool(names)),
            )
            for n in np.argsort(-scores, kind="stable")[:CONSIDERED].tolist()
        ]
        if name_sorts is not None:
            matches = [
                replace(m, score=m.score + WEIGHTS["uses_name"] * self._uses_name(m.number, name_sorts))
                for m in matches
            ]
        return _Reading(sorted(matches, key=lambda match: -match.score), shares, name_sorts)

    def _bridges(self, number: int, said: set[str], has_name: bool) -> bool:
        """Whether it leads from one thing that was said to another, as from a team to its users."""
        node = self._nodes[number]
        starts = {node.context[edge.input] for edge in node.edges if edge.input}
        return bool(starts and (has_name or starts & said) and said & set(node.lists) - starts)

    def _uses_name(self, number: int, sorts: dict[str, float]) -> float:
        """A particular thing is named, so what cannot take one is unlikely to be meant."""
        node = self._nodes[number]
        things = (
            [node.thing] if number in self._searches else [node.context[e.input] for e in node.edges[:1] if e.input]
        )
        return max(
            [1 - min(1, sorts.get(thing, 1) / 2) for thing in things], default=-1 if node.effect == "read" else 0
        )

    def _neighbours(self, vector: Vectors) -> dict[str, float]:
        """The API's own words for one that it does not use."""
        closeness = _closeness(self._word_meanings, vector)
        nearest = np.argsort(-closeness)[:NEIGHBOURS].tolist()
        likeness = {self._vocabulary[n]: WEIGHTS["neighbour"] * min(1, float(closeness[n] - 1) / 3) for n in nearest}
        return {word: share for word, share in likeness.items() if share > 0 and not effect_of(word)}


def _closeness(rows: Vectors, vector: Vectors) -> Vectors:
    """In standard deviations, so that no embedder's scale matters."""
    values = np.einsum("ij,j->i", rows, vector)  # BLAS would start threads, which then hold up the embedder's.
    return np.asarray((values - values.mean()) / (values.std() or 1))
