"""Finding the site's own names in a line: whole or partial, misspelt, in any order, in either language."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from knowledge.base.wording import HANGUL
from tools.language.words import Mention, compiled, grammar, is_free, pattern
from tools.sites.site import Area, Camera, Scenario, Snapshot

PART = re.compile(r"[^\W\d_가-힣]+|\d+|[가-힣]+")
GENERIC = frozenset(grammar()["names"]["generic"].split())
DESIGNATORS = frozenset(grammar()["names"]["designators"].split())
GENERIC_STAND_IN = "area"  # the spelling given to a hit that may support a name but not make one
SHORTEST_PREFIX, SHORTEST_MISSPELT, LONGEST_PART = 4, 5, 16


@dataclass(frozen=True)
class Entry:
    kind: str
    id: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class Hit:
    """A stretch of the line that may be one part of a name."""

    start: int
    end: int
    parts: frozenset[str]
    spelling: str
    is_whole: bool = True
    plural: bool = False

    @property
    def designator(self) -> str:
        return _designator(self.spelling)


def _designator(part: str) -> str:
    """The sort of mark that tells alike places apart, as in Dock 2, Line B or North Gate; "" for other words."""
    if part.isdecimal():
        return "number"
    return "letter" if len(part) == 1 and part.isascii() else "side" if part in DESIGNATORS else ""


def _parts(name: str) -> frozenset[str]:
    parts = PART.findall(unicodedata.normalize("NFKC", name).lower())
    return frozenset(str(int(part)) if part.isdecimal() else part for part in parts)


def _jamo(text: str) -> str:
    return unicodedata.normalize("NFD", text)


class NameIndex:
    def __init__(self, entries: tuple[Entry, ...]) -> None:
        self._names = {entry: [_parts(name) for name in entry.names] for entry in entries}
        self._owners: dict[str, set[Entry]] = defaultdict(set)
        self._fragments: dict[str, set[str]] = defaultdict(set)
        for entry, names in self._names.items():
            for part in frozenset().union(*names):
                self._owners[part].add(entry)
        for part in filter(HANGUL.match, self._owners):
            for length in range(min(2, len(part)), len(part) + 1):
                self._fragments[part[:length]].add(part)
                self._fragments[part[-length:]].add(part)
        self._latin = [part for part in self._owners if not HANGUL.match(part) and not _designator(part)]

    def find(self, text: str, numbers: Sequence[Mention], taken: Sequence[Mention]) -> list[Mention]:
        """Every reading of every name; those of different kinds may overlap."""
        hits = [Hit(n.start, n.end, frozenset([f"{n.value:g}"]), f"{n.value:g}") for n in numbers]
        hits += [hit for hit in self._word_hits(text) if is_free(hit.start, hit.end, [*taken, *numbers])]
        hits.sort(key=lambda hit: hit.start)
        return [mention for kind in ("camera", "area", "scenario") for mention in self._of_kind(kind, text, hits)]

    def picked_by(self, text: str, ids: Sequence[str]) -> str | None:
        """The one of these that a word or mark in the text singles out, as "east" or "2" would."""
        said = _parts(text).union(*(hit.parts for hit in self._word_hits(text))) - ({"a"} if "A" not in text else set())
        parts = {entry.id: frozenset().union(*names) for entry, names in self._names.items() if entry.id in ids}
        shared = frozenset.intersection(*parts.values()) if parts else frozenset()
        picked = [target for target, own in parts.items() if (own - shared) & said]
        return picked[0] if len(picked) == 1 else None

    def alike(self, target: str) -> list[str]:
        """Those whose name differs from this one's only by a number, a letter or a side."""
        stems = {entry.id: {part for part in names[0] if not _designator(part)} for entry, names in self._names.items()}
        return [other for other, stem in stems.items() if stem == stems.get(target)]

    def _word_hits(self, text: str) -> Iterator[Hit]:
        for word in PART.finditer(text):
            if HANGUL.match(word[0]):
                yield from self._hangul_hits(text, *word.span())
            elif not word[0].isdecimal() and text[word.start() - 1 : word.start()] not in ("'", "’"):
                yield from self._latin_hit(word[0].lower(), *word.span())

    def _latin_hit(self, word: str, start: int, end: int) -> Iterator[Hit]:
        if word in self._owners or _designator(word):
            yield Hit(start, end, frozenset([word]), word)
        elif word.endswith("s") and word[:-1] in self._latin:
            yield Hit(start, end, frozenset([word[:-1]]), word[:-1], plural=True)
        elif synonym := grammar()["names"]["synonyms"].get(word):
            yield Hit(start, end, frozenset([synonym]), synonym if synonym.isdecimal() else GENERIC_STAND_IN)
        elif len(word) >= SHORTEST_PREFIX and (longer := [part for part in self._latin if part.startswith(word)]):
            alone = any(len(part) <= 2 * len(word) for part in longer)
            yield Hit(start, end, frozenset(longer), word if alone else GENERIC_STAND_IN, is_whole=False)
        elif len(word) >= SHORTEST_PREFIX:
            near = process.extract(word, self._latin, scorer=OSA.distance, score_cutoff=1 + (len(word) > 8))
            if parts := frozenset(part for part, _, _ in near if part[0] == word[0]):
                # A short word is one slip away from too many others to stand alone.
                alone = len(word) >= SHORTEST_MISSPELT and not parts & GENERIC
                yield Hit(start, end, parts, word if alone else GENERIC_STAND_IN, is_whole=False)

    def _hangul_hits(self, text: str, start: int, end: int) -> list[Hit]:
        """Korean words run together and take particles, so names are peeled off the front of a word."""
        for stop in range(min(end, start + LONGEST_PART), start, -1):
            piece = text[start:stop]
            parts = self._fragments.get(piece) or self._misspelt_hangul(piece) or ({piece} & DESIGNATORS)
            if not parts:
                continue
            is_whole = piece in parts
            rest = self._hangul_hits(text, stop, end)
            if rest or (is_whole and len(piece) > 2) or compiled("[실장동]?<word_end>").match(text, stop):
                return [
                    Hit(start, stop, frozenset([piece] if is_whole and len(piece) < 2 else parts), piece, is_whole),
                    *rest,
                ]
        prefix = compiled("호기|[번호제]").match(text, start, end)
        return self._hangul_hits(text, prefix.end(), end) if prefix else []

    def _misspelt_hangul(self, piece: str) -> set[str]:
        if len(piece) < 3:
            return set()
        alike = self._fragments.get(piece[:2], set()) | self._fragments.get(piece[-2:], set()) | self._by_ends(piece)
        return {part for part in alike if len(part) == len(piece) and OSA.distance(_jamo(part), _jamo(piece)) <= 1}

    def _by_ends(self, piece: str) -> set[str]:
        return {part for part in self._owners if part[0] == piece[0] and part[-1] == piece[-1]}

    def _matching(self, kind: str, hits: Sequence[Hit]) -> set[Entry]:
        owners = [set().union(*(self._owners.get(part, ()) for part in hit.parts)) for hit in hits]
        return {entry for entry in set.intersection(*owners) if entry.kind == kind}

    def _of_kind(self, kind: str, text: str, hits: list[Hit]) -> Iterator[Mention]:
        position, free_from = 0, 0
        while position < len(hits):
            run = self._longest_run(kind, text, hits[position:])
            mention = self._mention(kind, run) if run else None
            if not mention:
                position += 1
                continue
            before, after = hits[free_from:position], hits[position + len(run) :]
            position += len(run)
            if any(hit.designator for hit in run):
                yield from self._siblings(kind, text, run, before[::-1])
                siblings = list(self._siblings(kind, text, run, after))
                position += len(siblings)
                yield from [mention, *siblings]
            else:
                yield self._unless_designated_otherwise(mention, text, run, before[-1:] + after[:1])
            free_from = position

    def _longest_run(self, kind: str, text: str, hits: list[Hit]) -> list[Hit]:
        run: list[Hit] = []
        for hit in hits:
            joined = _adjacent(text, run[-1], hit) if run else _can_lead(text, hit)
            if (
                not joined
                or any(hit.parts == earlier.parts for earlier in run)
                or not self._matching(kind, [*run, hit])
            ):
                break
            run.append(hit)
        return run

    def _mention(self, kind: str, run: Sequence[Hit]) -> Mention | None:
        entries = self._matching(kind, run)
        said = frozenset().union(*(hit.parts for hit in run if hit.is_whole or len(run) > 1))
        complete = {entry for entry in entries if any(name <= said for name in self._names[entry])}
        words = [hit for hit in run if not hit.designator]
        if not complete and (not words or (len(run) == 1 and words[0].spelling in GENERIC)):
            return None
        plural = any(hit.plural for hit in run)
        ids = tuple(sorted(entry.id for entry in (entries if plural else complete or entries)))
        return Mention(kind, ids, run[0].start, run[-1].end, partial=not complete and len(run) == 1, plural=plural)

    def _siblings(self, kind: str, text: str, run: list[Hit], outwards: list[Hit]) -> Iterator[Mention]:
        """The 2 of "dock 1 and 2"."""
        stem = [hit for hit in run if not hit.designator]
        start, end = run[0].start, run[-1].end
        for hit, beyond in zip(outwards, [*outwards[1:], None], strict=False):
            gap = text[end : hit.start] if hit.start >= end else text[hit.end : start]
            is_listed = gap.strip() or hit.designator == "side"  # "Dock 2 30" is a value, "east west" a list.
            has_own_stem = (
                beyond and not beyond.designator and _adjacent(text, *sorted([hit, beyond], key=lambda h: h.start))
            )
            if not (stem and hit.designator and is_listed and pattern("list_gap").fullmatch(gap)) or has_own_stem:
                return
            if not (entries := self._matching(kind, [*stem, hit])):
                return
            yield Mention(kind, tuple(sorted(entry.id for entry in entries)), hit.start, hit.end)
            start, end = min(start, hit.start), max(end, hit.end)

    def _unless_designated_otherwise(
        self, mention: Mention, text: str, run: list[Hit], neighbours: list[Hit]
    ) -> Mention:
        """ "Dock 9" is no dock that the site has, rather than any of them."""
        entries = self._matching(mention.kind, run)
        sorts = {_designator(part) for entry in entries for name in self._names[entry] for part in name} | {"side"}
        for hit in neighbours:
            leads = hit.start < mention.start and _can_lead(text, hit) and _adjacent(text, hit, run[0])
            follows = hit.start > mention.start and hit.designator != "side" and _adjacent(text, run[-1], hit)
            if hit.designator in sorts - {""} and (leads or follows) and (hit.designator != "side" or mention.partial):
                start, end = min(mention.start, hit.start), max(mention.end, hit.end)
                return replace(mention, value=(), start=start, end=end, partial=False)
        return mention


def _adjacent(text: str, first: Hit, second: Hit) -> bool:
    return bool(pattern("name_gap").fullmatch(text[first.end : second.start]))


def _can_lead(text: str, hit: Hit) -> bool:
    """A number or letter comes before its name only as in "2번 하역장", "2nd dock" or "B line"."""
    written = text[hit.start : hit.end]
    is_ordinal = written.lower() in grammar()["names"]["synonyms"]
    if (hit.designator == "number" and not is_ordinal) or (hit.designator == "letter" and written.islower()):
        return bool(pattern("before_designated_name").match(text, hit.end))
    return True


_cached_index = lru_cache(maxsize=4)(NameIndex)


def names_of(site: Snapshot) -> NameIndex:
    things: list[Camera | Area | Scenario] = [*site.cameras, *site.areas, *site.live_scenarios]
    return _cached_index(tuple(Entry(type(t).__name__.lower(), t.id, (t.name, *t.aliases)) for t in things))
