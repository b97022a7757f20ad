"""From a line of text to the things that it mentions, with overlapping readings settled."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from knowledge.base.visible import without_invisible
from tools.language.names import names_of
from tools.language.quantities import find_durations, find_numbers, role_of
from tools.language.times import find_times
from tools.language.vocabulary import find_key_words
from tools.language.words import NAMES, QUANTITIES, Mention, Words, is_free, lists_among, pattern
from tools.sites.alarms import number_in
from tools.sites.site import Snapshot

IDENTIFIER = re.compile(r"\{\w+\}|[A-Za-z0-9](?:[A-Za-z0-9_.-]*[A-Za-z0-9])?")
SMALLEST_BARE_ALARM_NUMBER = 101  # below it, a number is more likely a value
MEANINGFUL = ("type", "setting", "noun", "status", "state", "switch")


def scan(text: str, site: Snapshot) -> Words:
    text = " ".join(unicodedata.normalize("NFKC", without_invisible(text)).split())
    key_words = find_key_words(text)
    found = list(_ids(text, site))
    found += [time for time in find_times(text, site.now, site.shifts) if is_free(time.start, time.end, found)]
    found += find_durations(text, found)
    numbers = list(find_numbers(text, found))
    found += _names(text, site, numbers, found, key_words)
    found += _camera_ranges(text, site, [number for number in numbers if is_free(number.start, number.end, found)])
    unnamed = [number for number in numbers if is_free(number.start, number.end, found)]
    # The 2 of "c2" belongs to a name that is not known, and is no amount.
    unnamed = [number for number in unnamed if not pattern("code_letter").search(text[: number.start])]
    found += _numbered(text, site, unnamed, _names_among(found))
    key_words = [w for w in key_words if w.value != "future" or is_free(w.start, w.end, _clocks_among(found))]
    found += [word for word in key_words if word.kind == "cue" or is_free(word.start, word.end, _names_among(found))]
    found += _unknown_places(text, found)
    return Words(text, tuple(sorted(_with_roles(text, found, site), key=lambda mention: mention.start)))


def _names_among(mentions: Sequence[Mention]) -> list[Mention]:
    return [mention for mention in mentions if mention.kind in NAMES]


def _clocks_among(mentions: Sequence[Mention]) -> list[Mention]:
    return [mention for mention in mentions if mention.kind == "clock"]


def _ids(text: str, site: Snapshot) -> Iterator[Mention]:
    tokens = [token for token in IDENTIFIER.finditer(text) if not token[0].isdecimal() and not token[0].isalpha()]
    ids = {key.lower(): key for key in site.by_id} if tokens else {}
    for token in tokens:
        if key := ids.get(token[0].lower()):
            yield Mention(type(site.thing(key)).__name__.lower(), (key,), *token.span())


def _names(
    text: str, site: Snapshot, numbers: list[Mention], taken: list[Mention], key_words: list[Mention]
) -> list[Mention]:
    about_scenarios = any((word.kind, word.value) == ("noun", "scenario") for word in key_words)
    meaningful = [word for word in key_words if word.kind in MEANINGFUL and word.value != "equipment"]

    def stands(name: Mention) -> bool:
        if name.kind == "scenario" and about_scenarios:
            return True
        # A scenario's name is free text, and may itself hold the words of a command.
        if name.kind == "scenario" and any(
            word.kind == "switch" and word.overlaps(name.start, name.end) for word in key_words
        ):
            return any(
                own.lower() in text.lower()
                for s in site.scenarios
                if s.id in name.value
                for own in (s.name, *s.aliases)
            )
        # One word of a name counts for less than a key word; so does a name that is all key words.
        letters = [place for place in range(name.start, name.end) if text[place].isalnum()]
        is_key_word = not any(is_free(place, place + 1, meaningful) for place in letters)
        return not (name.partial and (is_key_word or name.kind == "scenario")) and not (
            is_key_word and name.kind == "scenario"
        )

    def strength(name: Mention) -> tuple[int, bool, int]:
        return name.start - name.end, name.partial, NAMES.index(name.kind)

    kept: list[Mention] = []
    for name in sorted(filter(stands, names_of(site).find(text, numbers, taken)), key=strength):
        if is_free(name.start, name.end, kept):
            kept.append(name)
    return kept


def _camera_ranges(text: str, site: Snapshot, numbers: list[Mention]) -> Iterator[Mention]:
    for first, last in pairwise(numbers):
        noun = pattern("numbered_camera_before").search(text[: first.start]) or pattern("numbered_camera_after").match(
            text, last.end
        )
        if noun and pattern("through").fullmatch(text, first.end, last.start):
            ids = tuple(c.id for c in site.cameras if first.value <= (number_in(c.id) or -1) <= last.value)
            yield Mention("camera", ids, first.start, last.end, plural=True)


def _numbered(text: str, site: Snapshot, numbers: list[Mention], names: list[Mention]) -> Iterator[Mention]:
    """Tell the numbers that name a camera or an alarm from those that are values."""
    for listed in lists_among(text, numbers):
        before = text[: listed[0].start]
        noun = pattern("numbered_camera_before").search(before)
        # In "the silo camera 40", the camera has a name already.
        follows_noun = noun and is_free(noun.start() - 2, noun.start(), names)
        of_cameras = follows_noun or pattern("numbered_camera_after").match(text, listed[-1].end)
        of_alarms = pattern("alarm_before").search(before)
        for place, number in enumerate(listed):
            cameras = tuple(camera.id for camera in site.cameras if number_in(camera.id) == number.value)
            alarms = site.alarms.numbered(number.value)
            is_value = role_of(text, number.start, number.end, "quantity") not in ("", "only", "for")
            is_next_camera = cameras and not is_value and text[listed[place - 1].end : number.start].strip()
            if alarms and (of_alarms or (number.value >= SMALLEST_BARE_ALARM_NUMBER and not is_value)):
                yield replace(number, kind="alarm", value=alarms)
            elif of_cameras and (is_next_camera if place else not is_value or (follows_noun and cameras)):
                yield replace(number, kind="camera", value=cameras)
            else:
                yield number


def _unknown_places(text: str, found: list[Mention]) -> Iterator[Mention]:
    if not _names_among(found):
        for place in pattern("unknown_place").finditer(text):
            span = place.span(place.lastgroup or 0)
            if is_free(*span, found):
                yield Mention("camera", (), *span)


def _with_roles(text: str, mentions: list[Mention], site: Snapshot) -> Iterator[Mention]:
    listable = [mention for mention in mentions if mention.kind in (*NAMES, "type")]
    for family in (NAMES, ("type",)):
        for listed in lists_among(text, [mention for mention in listable if mention.kind in family]):
            role = role_of(text, listed[0].start, listed[-1].end, "name")
            # In "Area 1 Camera 2 빼고" the area is what the camera is left out of.
            homes = {site.camera_of(target).area for m in listed if m.kind == "camera" for target in m.value}
            yield from (replace(m, role="" if m.kind == "area" and homes & set(m.value) else role) for m in listed)
    for mention in mentions:
        if mention.kind in (*QUANTITIES, "clock", "period"):
            family_name = "quantity" if mention.kind in QUANTITIES else "time"
            role = mention.role or role_of(text, mention.start, mention.end, family_name)
            # "The smoke one" and "the two kilns" count things.
            counts = text[mention.start : mention.end].lower() == "one" and not role
            counts = counts or any(name.plural and name.start == mention.end + 1 for name in listable)
            yield replace(mention, role="count" if counts else role)
        elif mention.kind in ("order", "status"):
            yield replace(mention, role=role_of(text, mention.start, mention.end, "name"))
        elif mention not in listable:
            yield mention
