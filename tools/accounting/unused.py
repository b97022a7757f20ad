"""What the words say and the calls leave out."""

from collections.abc import Sequence

from knowledge.base.wording import Joined, Phrase
from tools.accounting.scope import phrases_matching, unexplained_exceptions, unexplained_words
from tools.arguments.cameras import covered_by, which_camera
from tools.context import Context
from tools.declaration import Question
from tools.language.times import window_in
from tools.language.unknown import qualifiers, role_by_position
from tools.language.words import NAMES, QUANTITIES, Mention, Words, is_free
from tools.sites.site import ALARM_FIELDS, Change

COMPARING = ("above", "below", "at_least", "at_most")


def quoted(mentions: Sequence[Mention], words: Words) -> Joined:
    in_order = sorted(mentions, key=lambda mention: mention.start)
    return Joined(dict.fromkeys(f"“{words.quote(mention).strip()}”" for mention in in_order))


def unused_by(changes: Sequence[Change], context: Context, used: set[Mention]) -> list[Mention]:
    """The places, amounts, times and exceptions that these changes do not account for."""
    words = context.words
    left = [*_places(changes, context), *_amounts(changes, context), *_times(changes, context)]
    left += unexplained_exceptions(words) + unexplained_words(changes, words) + _other_requests(changes, words)
    conditions = [cue for cue in words.of("cue") if cue.value == "condition"]
    return [
        mention
        for mention in left
        if is_free(mention.start, mention.end, [*used]) and not any(words.in_one_clause(mention, c) for c in conditions)
    ]


def _places(changes: Sequence[Change], context: Context) -> list[Mention]:
    words, site = context.words, context.site
    reached = {change.target for change in changes} | {site.camera_of(change.target).id for change in changes}
    in_areas = {target for area in words.of("area") if area.role != "except" for target in covered_by(area, site)}

    def is_used(name: Mention) -> bool:
        covered = set(covered_by(name, site))
        if name.role == "except":  # One outside the area that it is to be left out of spares nothing.
            return name.kind != "camera" or not in_areas or bool(covered & in_areas)
        owners = {site.camera_of(target).id for target in covered} if name.kind in ("alarm", "scenario") else set()
        return bool(covered & reached or owners & {change.target for change in changes})

    # One word of a name, such as "welding", may as well be meant as the plain word.
    places = [name for name in words.of(*NAMES) if not name.partial or _is_meant_as_place(name, words)]
    return [name for name in places if not is_used(name)]


def _is_meant_as_place(name: Mention, words: Words) -> bool:
    return bool(role_by_position(words, name.start, name.end) or words.clause_of(name).of("setting", "switch"))


def _other_requests(changes: Sequence[Change], words: Words) -> list[Mention]:
    """A switch or a type that is spoken of while only a number or a mute changes."""
    if all(change.field == "muted_minutes" and change.after for change in changes) and not words.has("which"):
        return [kind for kind in words.of("type") if words.clause_of(kind).of(*QUANTITIES, "setting")]
    if any(change.field not in ("sensitivity", "detection_interval_s") for change in changes) or words.has("which"):
        return []
    parts = [part for part in words.split("request_break") if not part.of(*QUANTITIES, "factor", "bound")]
    apart = {part.quote(mention) for part in parts for mention in part.of("switch", "type")}
    return [m for m in words.of("switch", "type") if words.quote(m) in apart and not words.is_aside(m)]


def _amounts(changes: Sequence[Change], context: Context) -> list[Mention]:
    words = context.words
    present = {change.before for change in changes if isinstance(change.before, int)}

    def is_remark(amount: Mention) -> bool:
        if amount.role == "count":  # "The last 3 alarms" is no remark.
            return len(changes) == amount.value or is_free(amount.start - 2, amount.start, words.of("order"))
        is_filter = amount.role in COMPARING and words.has("which", "all", "whole_site")
        is_replaced = amount.role == "from" and not words.text[: amount.start].lower().endswith("from ")
        return is_replaced or is_filter or (amount.value in present and amount.role in ("", "to", "from"))

    described = window_in(words, context.site.now)[2] if any(c.field in ALARM_FIELDS for c in changes) else []
    return [amount for amount in words.of(*QUANTITIES) if amount not in described and not is_remark(amount)]


def _times(changes: Sequence[Change], context: Context) -> list[Mention]:
    words = context.words
    if any(change.field in ALARM_FIELDS for change in changes):
        return []  # They say which alarms.
    is_timed = all(change.for_minutes or change.field == "muted_minutes" for change in changes)
    ends = [] if is_timed else phrases_matching("open_ended", words)
    times = [time for time in words.of("clock", "period") if is_free(time.start, time.end, ends)]
    return ends + [time for time in times if time.kind == "clock" or not (is_timed or words.is_aside(time))]


def unheeded(context: Context, **filters: object) -> Phrase | None:
    """For a list: a note of the words that did not narrow it. Raises where they plainly were a filter.

    Each keyword is a kind of mention, with the filter of that kind that the list had, if any.
    """
    words = context.words
    if unexplained_exceptions(words):
        raise Question("which_left_out")
    unknown = qualifiers(words)
    for word in unknown:
        if word.role == "place" and not words.of(*NAMES):
            raise Question("unknown_filter", which_camera(context).choices, name=word.value)
    dropped = [mention for kind, value in filters.items() if not value for mention in words.of(kind)]
    left = [mention for mention in (*unknown, *dropped) if not mention.partial]
    return Phrase("reply.not_narrowed", words=quoted(left, words)) if left else None
