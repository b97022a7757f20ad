"""Whether a section is about responding to an event. To mention it is not enough: laws mention everything."""

import re
from collections.abc import Iterable
from pathlib import Path

from knowledge.markers import mark
from knowledge.pages import size_of
from knowledge.procedures.cues import Event, cue, event_called, events_named_in
from knowledge.sections import Section
from knowledge.terms import STOP_WORDS

LABEL = re.compile(r"([^:：.]{2,70}?)(?:\s?[:：](?!\d)|\s[-–—→]\s|\.(?=\s))")
LONGEST_LABEL, LONGEST_PROCEDURE = 90, 5000  # in Latin characters
MOST_WORDS_IN_RUN_IN = 6
MOST_OTHER_WORDS = 3
MOST_QUESTIONS = 3  # With more it is a guide to planning.
# Points for how the event is named. The body adds up to 2: for actions, a call, a number, and being for the desk.
HEADED = 4.0  # "Fire alarm"
PART = 3.3  # "Immediate actions", under "Fire"
NAMED = 2.3  # "Fire"
TRIGGERED = 1.8  # "If there is a fire, …"
IN_CONTEXT = 1.0  # under "Emergency response"
FEWEST_POINTS = 3.0


def label_of(section: Section) -> str:
    """What it says that it is about: a title, a row's first cell, or the words that a paragraph opens with."""
    if section.is_title:
        return section.words
    if section.is_row:
        cell = next((cell for cell in section.text.split("\t")[:2] if re.search(r"[^\W\d]{2}", cell)), "")
        return cell if size_of(cell) <= LONGEST_LABEL else ""
    if mark("warning").match(section.text):
        return ""
    return run_in_of(section) or trigger_of(section.words)


def run_in_of(section: Section) -> str:
    """A heading on the same line as its text, as in "Fire: call…"."""
    found = LABEL.match(section.words)
    if not found or mark("sentence_end").search(found[1]) or cue("action").match(found[1]):
        return ""
    return found[1] if len(found[1].split()) <= MOST_WORDS_IN_RUN_IN or found[0].endswith((":", "：")) else ""


def trigger_of(sentence: str) -> str:
    found = cue("trigger").match(sentence)
    return found[0] if found else ""


def points_for(section: Section, event: Event, document: str) -> float:
    """0 unless it is about responding to this very event, and otherwise from 3 to 6. `document` is the file's name."""
    label = label_of(section)
    points = _naming_points(section, label, event, document)
    if not points or _has_other_purpose(label, event) or _is_aside(section):
        return 0
    body = section.whole_text.replace(label, "", 1)
    actions, has_call = len(cue("action").findall(body)), bool(cue("call").search(body))
    if not actions or size_of(body) > LONGEST_PROCEDURE or body.count("?") > MOST_QUESTIONS:
        return 0
    if cue("statute").search(f"{_owner(section, document)} {body}"):
        return 0
    has_number = bool(cue("phone").search(body))
    is_at_desk = bool(cue("desk").search(f"{_context(section, document)} {label} {body}"))
    points += 0.1 * min(actions, 5) + 0.5 * (has_call + has_number + is_at_desk)
    points -= any(_strays(child, event) for child in section.children)
    return points if points >= FEWEST_POINTS else 0


def _naming_points(section: Section, label: str, event: Event, document: str) -> float:
    """How plainly the section says that it is for when this happens."""
    owner, is_named = _owner(section, document), event.is_named_in(label)
    is_heading = section.is_title or section.is_row or bool(run_in_of(section))
    if is_named and is_heading and _is_occasion(label, event):
        return HEADED
    if _has_other_purpose(owner, event) and not cue("response").search(owner):
        return 0
    if is_named and not is_heading:
        is_in_context = cue("response").search(owner) or cue("alarm").search(label)
        return TRIGGERED + IN_CONTEXT * bool(is_in_context) if _is_occasion(label, event) else 0
    opening = section.children[0].words if section.is_title and section.children else ""
    trigger = trigger_of(opening) if is_named or not events_named_in(label) else ""
    if event.is_named_in(trigger) and _is_occasion(trigger, event):
        return TRIGGERED + IN_CONTEXT * is_named
    if not is_named:
        is_part = section.is_title and cue("response").search(label) and event.is_named_in(owner)
        is_only_part = is_part and _is_bare(cue("part").sub(" ", cue("response").sub(" ", label)), 0)
        return PART if is_only_part and (not event.is_a_thing or _is_occasion(f"{owner} {label}", event)) else 0
    if section.is_title and cue("condition").search(label) and not cue("only_a_risk").search(label):
        return NAMED
    if not _is_bare(event.names.sub(" ", label)):
        return 0
    is_sighted = cue("sighting").search(opening) and cue("desk").search(opening)
    if is_sighted or cue("sighting" if event.is_a_thing else "response").search(_context(section, document)):
        return NAMED + IN_CONTEXT
    return 0 if event.is_a_thing else NAMED


def _owner(section: Section, document: str) -> str:
    return next((above.words for above in section.above() if above.is_title), Path(document).stem)


def telling_words(section: Section, document: str) -> str:
    """A section gets no points for an event that these do not name. It is quick, and most name none."""
    if not section.is_title:
        return label_of(section)
    opening = trigger_of(section.children[0].words) if section.children else ""
    return f"{section.words}\n{opening}\n{_owner(section, document)}"


def _is_occasion(label: str, event: Event) -> bool:
    """A fire is an event in itself, but a forklift or a helmet must have been seen, or missed."""
    if cue("only_a_risk").search(label):
        return False
    return bool(
        cue("sighting").search(label) if event.is_a_thing else cue("response").search(label) or trigger_of(label)
    )


def _is_bare(rest: str, most_words: int = MOST_OTHER_WORDS) -> bool:
    return len([word for word in re.findall(r"[^\W\d]{2,}", rest) if word.lower() not in STOP_WORDS]) <= most_words


def _context(section: Section, document: str) -> str:
    return " ".join([*[above.words for above in section.above() if above.is_title][:2], document, section.header])


def _has_other_purpose(label: str, event: Event) -> bool:
    return bool(cue("other_purpose").search(event.names.sub(" ", label)))


def _is_aside(section: Section) -> bool:
    """A step of another event's procedure, or a line in a list of contacts or deadlines."""
    if section.is_row and section.header and not any(map(cue("column.steps").search, section.header.split("\t")[1:])):
        return True
    owner = next((above for above in section.above() if above.is_title), None)
    if section.is_title:
        return is_only(section.words, "reporting_title", "contacts_title")
    if not owner:
        return False
    if section.is_row and section.header:
        return False
    is_step = bool(events_named_in(owner.words) - {"emergency"}) and not run_in_of(section)
    return is_step or is_only(owner.words, "reporting_title", "contacts_title")


def is_only(title: str, *purposes: str) -> bool:
    """It is not, say, "Response and reporting"."""
    return any(cue(purpose).search(title) for purpose in purposes) and not cue("column.steps").search(title)


def _strays(child: Section, event: Event) -> bool:
    """A subsection on another matter: then one of its neighbours is the procedure, rather than the whole."""
    if not (child.is_title and child.children):
        return False
    is_other_event = events_named_in(child.words) - {"emergency"} and not event.is_named_in(child.words)
    return bool(is_other_event) or (_has_other_purpose(child.words, event) and not cue("part").search(child.words))


def own_parts(section: Section) -> Iterable[Section]:
    """Its children, without subsections on upkeep and training, or for other alarms."""
    own = {wider.name for name in events_named_in(label_of(section)) for wider in event_called(name).with_wider}
    for child in section.children:
        if child.is_title and child.children and not cue("part").search(child.words):
            named = events_named_in(child.words)
            if own and named and own.isdisjoint(named) and cue("sighting").search(child.words):
                continue
            if cue("other_purpose").search(child.words) and not cue("response").search(child.words):
                continue
        yield child
