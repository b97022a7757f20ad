"""A change reaches no further than the words: in place, in time, or in what it covers."""

import math
from collections.abc import Sequence

from knowledge.base.wording import Phrase
from tools.arguments.cameras import covered_by, which_camera
from tools.arguments.choices import singled_out
from tools.arguments.starts import is_in_request, is_remark
from tools.context import Context
from tools.declaration import Question
from tools.language.names import DESIGNATORS
from tools.language.scan import scan
from tools.language.unknown import qualifiers
from tools.language.words import NAMES, Mention, Words, is_free, pattern
from tools.risk import weakens
from tools.schedule import entries
from tools.sites.site import ALARM_FIELDS, RANGES, Change

EXCEPTION_REACH = 30  # characters


def check_scope(changes: Sequence[Change], context: Context, used: set[Mention]) -> None:
    """Raises the question to ask. `used` holds the words that gave a value, and those of any free text."""
    _check_exceptions(changes, context)
    _check_places(changes, context, used)
    settings = [change for change in changes if change.field not in ALARM_FIELDS]
    if settings:
        _check_extension(settings, context)
        _check_start(context, used)
        _check_end(settings, context, used)
        _check_types(settings, context, used)


def unexplained_exceptions(words: Words) -> list[Mention]:
    """Each "except" whose object was not understood."""
    understood = [mention for mention in words.mentions if mention.role in ("except", "from")]
    return [
        cue
        for cue in words.of("cue")
        if cue.value == "except"
        and is_free(cue.start - EXCEPTION_REACH, cue.end + EXCEPTION_REACH, understood)
        and not pattern("negated_verb").search(words.text[: cue.start])
    ]


def _check_exceptions(changes: Sequence[Change], context: Context) -> None:
    words, site = context.words, context.site
    names = words.of(*NAMES)
    # "Dock 1 to 50, and all but Dock 1 to 30" names it for a change of its own.
    named = {target for m in names if m.role != "except" and m.kind != "area" and not m.plural for target in m.value}
    spared = {target for mention in names if mention.role == "except" for target in covered_by(mention, site)} - named
    types = {mention.value for mention in words.of("type") if mention.role == "except" and words.means_several}
    for change in changes:
        alarm = site.alarms.by_id.get(change.target)
        is_spared = change.target in spared or (
            change.target not in named and site.camera_of(change.target).id in spared
        )
        if is_spared or (alarm and alarm.id not in named and types.intersection(alarm.types)):
            raise Question("which_left_out")
    if unexplained_exceptions(words) and (words.means_several or len(changes) > 1):
        raise Question("which_left_out")


def unexplained_words(changes: Sequence[Change], words: Words) -> list[Mention]:
    """Words that are not understood, and that may have been meant to limit these changes."""
    return _beside_names(changes, words) if _names_a_thing(words) else _possible_places(changes, words)


def phrases_matching(name: str, words: Words) -> list[Mention]:
    return [Mention(name, found[0], *found.span()) for found in pattern(name).finditer(words.text)]


def _beside_names(changes: Sequence[Change], words: Words) -> list[Mention]:
    """One of a list of places; or, for a lasting loss of detection, what may be its length or its start."""
    is_for_good = any(c.field in ("monitoring", "enabled") and not (c.after or c.for_minutes) for c in changes)
    names = words.of("camera", "scenario") if is_for_good else []
    return [w for w in qualifiers(words) if w.role == "listed" or any(words.in_one_clause(w, name) for name in names)]


def _possible_places(changes: Sequence[Change], words: Words) -> list[Mention]:
    """Where no thing is named, any word that is not understood may be what was to narrow the request down."""
    is_described = len(changes) == 1 and not words.means_several and not words.of("area")
    is_described &= words.has("pronoun") or bool(words.of("type", "order", "state", "position"))
    unknown = [mention for mention in words.of("camera") if not mention.value]
    return unknown + [word for word in qualifiers(words) if word.role or not is_described]


def _names_a_thing(words: Words) -> bool:
    return any(mention.value and mention.role != "except" for mention in words.of("camera", "scenario", "alarm"))


def _check_places(changes: Sequence[Change], context: Context, used: set[Mention]) -> None:
    """One that stands in the request itself is asked about. Those in a remark are only shown as unused."""
    words = context.words
    if _names_a_thing(words):
        return
    for word in _possible_places(changes, words):
        if is_free(word.start, word.end, [*used]) and (word.role or _narrows(word, words)):
            raise Question("unknown_place", which_camera(context).choices, name=words.quote(word))
    # "All the cameras there" are not all of the site's.
    if pattern("there").search(words.text) and not words.of("area") and len(changes) > len(context.focus.ids):
        raise which_camera(context)


def _narrows(word: Mention, words: Words) -> bool:
    areas = [area for area in words.of("area") if area.role != "except"]
    is_apart_from_area = bool(areas) and is_free(word.start - 2, word.end + 2, areas)
    return word.value in DESIGNATORS or (is_in_request(word, words) and not is_apart_from_area)


def _check_extension(changes: Sequence[Change], context: Context) -> None:
    """ "Ten more minutes" is neither a new length of ten minutes nor another setting."""
    if not pattern("extending").search(context.typed):
        return
    typed, targets = scan(context.typed, context.site), {change.target for change in changes}
    named = set(typed.values("setting"))
    for entry in entries(context.site, context.services.keeper) if typed.of("duration") else ():
        if entry.is_running and entry.change.target in targets and (not named or entry.change.field in named):
            raise offer_to_extend(entry.change.target, math.ceil(typed.of("duration")[0].value / 60), context)


def offer_to_extend(target: str, minutes: int | None, context: Context) -> Question:
    camera = context.site.camera_of(target).label
    return Question("more_minutes", [Phrase("ask.extend_by", camera=camera, minutes=minutes)])


def start_words(words: Words) -> set[Mention]:
    starts = [clock for clock in words.of("clock") if clock.role != "until"]
    starts += [length for length in words.of("duration") if length.role == "later"]
    starts += phrases_matching("later_start", words)
    if not words.of("alarm") and "alarm" not in words.values("noun"):  # Otherwise a day may say which alarm.
        starts += [m for m in words.of("period") if _is_a_start(m, words)]
    return set(starts)


def _check_start(context: Context, used: set[Mention]) -> None:
    """Words that give a start are used only by a change that is scheduled."""
    words = context.words
    for start in start_words(words):
        if is_free(start.start, start.end, [*used]) and (start.role == "since" or not is_remark(start, words)):
            raise Question("when_start")


def _is_a_start(period: Mention, words: Words) -> bool:
    is_weekday = bool(pattern("weekday").search(words.quote(period)))
    return (is_weekday and period.role != "until") or (period.role == "since" and is_in_request(period, words))


def _check_end(changes: Sequence[Change], context: Context, used: set[Mention]) -> None:
    lasting = [c for c in changes if not c.for_minutes and c.field not in ("muted_minutes", "deleted", "new_scenario")]
    # Detection that is asked for "while they weld" is turned on without a question.
    if any(weakens(change) or change.field in RANGES for change in lasting):
        for end in phrases_matching("open_ended", context.words):
            if is_free(end.start, end.end, [*used, *context.words.of(*NAMES)]):
                raise Question("how_long_for")


def _check_types(changes: Sequence[Change], context: Context, used: set[Mention]) -> None:
    """Monitoring covers all that a camera detects."""
    if any(change.field == "monitoring" and not change.after for change in changes):
        for kind in (mention for mention in singled_out(context.words) if mention not in used):
            raise Question("off_or_target", type=Phrase(f"type.{kind.value}"))
