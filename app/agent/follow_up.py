"""Making a whole request of an answer, a correction or a fragment, by putting it into the request before it."""

import re

from app.agent.turn import Memory
from knowledge.base.wording import Phrase, language_of, say
from knowledge.query import FOLLOWS
from tools.language.names import names_of
from tools.language.words import NAMES, QUANTITIES, Mention, Words, lists_among, pattern
from tools.ranking import FOLLOW_UP, Ranked
from tools.reading import SEARCH
from tools.sites.site import Scenario, Snapshot

FAMILIES = (NAMES, (*QUANTITIES, "factor", "bound"), ("type",), ("period",), ("clock",), ("setting",), ("status",))
MOST_OTHER_WORDS, LONGEST_FOLLOW_UP = 3, 9
CLEAR = 0.8
MOST_TARGETS_RECALLED = 8
NUMBERS = {"sensitivity": "set_sensitivity", "detection_interval_s": "set_detection_interval"}


def whole_question(words: Words, best: Ranked, memory: Memory) -> str | None:
    """After a question to the documents, "and for ethanol?" or "how often is it checked?" needs that question too."""
    if not (memory.question and len(words.text.split()) <= LONGEST_FOLLOW_UP) or words.of(*NAMES, "setting"):
        return None
    is_about_documents = best.intent.tool in (SEARCH, FOLLOW_UP) or best.probability < CLEAR
    points_back = pattern("carries_on").search(words.text) or (words.has("pronoun") and words.has("question"))
    return f"{memory.question}{FOLLOWS}{words.text}" if is_about_documents and points_back else None


def whole_request(words: Words, best: Ranked, memory: Memory, site: Snapshot) -> str | None:
    """None if the line stands on its own."""
    earlier, asked, tool = memory.words, memory.asked, best.intent.tool
    if not earlier or (words.has("condition") and not (asked and asked.wants_free_text)):
        return None
    is_own_request = words.has("question") or (words.has("asking") and words.of("switch")) or tool == "take_no_action"
    if asked and asked.wants_free_text and not is_own_request:
        return f"{earlier.text}: {words.text}"
    if corrected := _with_length(earlier, words, memory) or _with_last_setting(words, best, memory):
        return corrected
    is_fragment = tool == FOLLOW_UP or (asked and _is_bare_answer(words)) or _is_new_amount(words, best, memory)
    if (is_fragment or asked) and (renamed := _with_other_name(earlier, words, site)):
        return renamed
    if _lacks_only_the_setting(words, best, memory) and len(settings := earlier.values("setting")) == 1:
        return f"{say(Phrase(f'field.{settings[0]}'), language_of(words.text))} {words.text}"
    if is_fragment:
        request = _merged(earlier, words) or (_joined(earlier.text, words.text) if asked else None)
        # The earlier request may itself have said only "it".
        is_unnamed = not (asked or earlier.of(*NAMES) or words.of(*NAMES) or memory.focus.was_looking)
        return f"{memory.focus.ids[0]} {request}" if request and is_unnamed and len(memory.focus.ids) == 1 else request
    scenarios = [target for target in memory.focus.ids[:2] if isinstance(site.by_id.get(target), Scenario)]
    if len(scenarios) == 1 and words.of("switch", "state", "edit") and not words.of(*NAMES, "setting", "noun", "type"):
        return f"{scenarios[0]} {words.text}"  # Else "turn that on" would be about its camera.
    return None


def _with_length(earlier: Words, words: Words, memory: Memory) -> str | None:
    """The answer to "for how long?" goes where the request said only "for now", or the like."""
    lengths, vague = words.of("duration", "clock", "number"), pattern("open_ended").search(earlier.text)
    if not (memory.asked and vague and len(lengths) == 1 and _is_bare_answer(words)):
        return None
    length = say(Phrase(f"value.for_{lengths[0].kind}", length=words.quote(lengths[0])), language_of(earlier.text))
    leads_clause = vague[0].lower().startswith(("whil", "during"))
    return f"{earlier.text[: vague.start()]} {length} {earlier.text[vague.start() if leads_clause else vague.end() :]}"


def _with_last_setting(words: Words, best: Ranked, memory: Memory) -> str | None:
    """After a change of a number, "make it 70" and "another 5 down" are about the same setting."""
    focus, amounts = memory.focus, [amount for amount in words.of(*QUANTITIES) if amount.role != "from"]
    fields, targets = {change.field for change in focus.changes}, [change.target for change in focus.changes]
    is_just_changed = (
        len(fields) == 1 and fields <= NUMBERS.keys() and targets == list(focus.ids) and not focus.was_looking
    )
    is_bare = (
        [amount.kind for amount in amounts] == ["number"]
        and not words.of(*NAMES, "switch", "noun")
        and fields >= set(words.values("setting"))
    )
    if not (is_just_changed and is_bare and best.intent.tool in (*NUMBERS.values(), FOLLOW_UP, "ask_what_to_change")):
        return None
    was_step = bool(memory.words and memory.words.of("direction", "factor"))
    is_step = bool(words.of("direction")) or amounts[0].role == "by"
    # A plain value takes the place of the one in the earlier words, which keep their unit and their length.
    if memory.words and not (was_step or is_step):
        return _merged(memory.words, words)
    if len(targets) > MOST_TARGETS_RECALLED or (
        focus.left_unconfirmed and best.intent.tool == FOLLOW_UP and not words.has("pronoun")
    ):
        return None
    return f"{', '.join(targets)} {say(Phrase(f'field.{fields.pop()}'), language_of(words.text))} {words.text}"


def _lacks_only_the_setting(words: Words, best: Ranked, memory: Memory) -> bool:
    """As "make it 40" does, after a look at one."""
    sets_value = any(m.role in ("to", "by") or words.has("pronoun") for m in words.of(*QUANTITIES) if m.role != "for")
    is_vague = best.intent.tool == FOLLOW_UP or best.probability < CLEAR
    after_look = memory.focus.was_looking and not memory.asked and not words.of("setting", "switch")
    return best.intent.tool == "ask_what_to_change" or (after_look and sets_value and is_vague)


def _is_new_amount(words: Words, best: Ranked, memory: Memory) -> bool:
    """Whatever is said around it, a lone amount after an unconfirmed change corrects that change."""
    is_alone = len(words.of(*QUANTITIES)) == 1 and not words.of(*NAMES, "setting", "noun") and not words.has("question")
    had_one = bool(memory.words and memory.words.of(*QUANTITIES))
    return memory.focus.left_unconfirmed and had_one and is_alone and best.probability < CLEAR


def _is_bare_answer(words: Words) -> bool:
    said = [family for family in FAMILIES if words.of(*family)]
    rest = words.rewritten(dict.fromkeys(words.of(*said[0]), " ")) if len(said) == 1 else words.text
    is_one_thing = len(said) == 1 or (
        not said and bool(words.has("all", "whole_site") or words.of("order", "direction"))
    )
    return (
        is_one_thing
        and len(re.findall(r"\w+", rest)) <= MOST_OTHER_WORDS
        and not words.of("switch")
        and not words.has("question")
    )


def _with_other_name(earlier: Words, words: Words, site: Snapshot) -> str | None:
    """Take "2" or "the east one" as the answer to "which?", or "I meant B" as a correction of "line A"."""
    if words.of("setting", "switch", "duration") or any(
        len(mention.value) == 1 and not words.quote(mention).isdecimal() for mention in words.of(*NAMES)
    ):
        return None
    names = names_of(site)
    for named in sorted(earlier.of("camera", "scenario"), key=lambda mention: -len(mention.value)):
        options = list(named.value)
        if len(options) == 1:
            numbers = words.of("number")
            rejects_name = any(m.role == "from" and words.quote(m) in earlier.quote(named) for m in numbers)
            if words.of(*NAMES) or (numbers and not rejects_name and (earlier.of(*QUANTITIES) or numbers[0].role)):
                continue  # It gives a whole name, or a new value.
            options = [other for other in names.alike(options[0]) if not (rejects_name and other in options)]
        by_position = [options[int(place)] for place in words.values("position") if int(place) < len(options)]
        if picked := next(iter(by_position), None) or names.picked_by(words.text, options):
            return earlier.rewritten({named: f" {picked} "})
    return None


def _merged(earlier: Words, words: Words) -> str | None:
    """Each thing that is mentioned anew takes the place of its like, or else is added."""
    replacements: dict[Mention, str] = {}
    additions: list[Mention] = []
    for family in FAMILIES:
        new, old = (
            [m for m in line.of(*family) if m.role not in ("except", "from", "count")] for line in (words, earlier)
        )
        if new and old and (new[0].role != "for" or old[0].role != "to"):
            first, *others = lists_among(earlier.text, old)[0]
            text = ", ".join(_written(mention, words) for mention in new)
            unit = (
                re.sub(r"^[\d.]+", "", earlier.quote(first))
                if (new[0].kind, first.kind) == ("number", "duration")
                else ""
            )
            replacements |= {first: text + unit} | dict.fromkeys(others, "")  # "No, 10" keeps the unit.
        else:
            additions += new
    if not replacements and not additions:
        return None
    added = " ".join(map(words.quote, additions)) if replacements else words.text
    return _joined(earlier.rewritten(replacements), added)


def _written(mention: Mention, words: Words) -> str:
    """An id where there is one, since the "3" of "camera 3" means nothing elsewhere."""
    is_one_thing = mention.kind in ("camera", "alarm") and len(mention.value) == 1 and words.quote(mention).isdecimal()
    return f" {mention.value[0]} " if is_one_thing else words.quote(mention)


def _joined(request: str, addition: str) -> str:
    """A Korean sentence ends in its verb, so there the addition goes first."""
    return " ".join([addition, request] if language_of(request) == "ko" else [request, addition])
