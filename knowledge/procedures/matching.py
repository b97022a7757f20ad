"""Whether a section is about responding to an event. To mention it is not enough: laws mention everything."""

import re
from collections.abc import Iterable
from pathlib import Path

from knowledge.markers import mark
from knowledge.pages import size_of
from knowledge.procedures.cues import Event, cue, events_named_in
from knowledge.sections import Section
from knowledge.terms import STOP_WORDS

LABEL = re.compile(r"([^:：.]{2,70}?)(?:\s?[:：]|\s[-–—→]\s|\.(?=\s))")
LONGEST_LABEL, LONGEST_PROCEDURE = 90, 5000  # in Latin characters
MOST_WORDS_IN_RUN_IN = 6
MOST_OTHER_WORDS, LONGEST_OPENING = 3, 200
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
    if not (section.is_title or event.is_named_in(section.text[:LONGEST_OPENING])):
        return 0
    label = label_of(section)
    points = _naming_points(section, label, event, document)
    if not points or _has_other_purpose(label, event) or _is_aside(section):
        return 0
    body = section.whole_text.replace(label, "", 1)
    actions, has_call = len(cue("action").findall(body)), bool(cue("call").search(body))
    if not actions or size_of(body) > LONGEST_PROCEDURE or cue("statute").search(body):
        return 0
    has_number = has_call and bool(cue("phone").search(body))
    is_at_desk = bool(cue("desk").search(f"{_context(section, document)} {label} {body}"))
    points += 0.1 * min(actions, 5) + 0.5 * (has_call + has_number + is_at_desk)
    points -= any(_strays(child, event) for child in section.children)
    return points if points >= FEWEST_POINTS else 0


def _naming_points(section: Section, label: str, event: Event, document: str) -> float:
    """How plainly the section says that it is for when this happens."""
    owner = next((above.words for above in section.above() if above.is_title), Path(document).stem)
    is_heading = section.is_title or section.is_row or bool(run_in_of(section))
    is_named = event.is_named_in(label)
    if is_named and is_heading and _is_occasion(label, event):
        return 4.0
    if not section.is_title and (_has_other_purpose(owner, event) and not cue("response").search(owner)):
        return 0
    if section.is_title and section.children and (is_named or not events_named_in(label)):
        opening = trigger_of(section.children[0].words)
        if event.is_named_in(opening) and _is_occasion(opening, event):
            return 3.0 if is_named else 2.0
    if is_named and is_heading and _is_bare(event.names.sub(" ", label)):
        is_in_context = cue("sighting" if event.is_a_thing else "response").search(_context(section, document))
        return 3.5 if is_in_context else 0 if event.is_a_thing or _has_other_purpose(owner, event) else 2.5
    if is_named:
        return 1.7 if _is_occasion(label, event) else 0
    is_response = section.is_title and cue("response").search(label) and not events_named_in(label) - {"emergency"}
    if is_response and event.is_named_in(owner) and _is_bare(cue("part").sub(" ", cue("response").sub(" ", label)), 0):
        return 3.3 if not event.is_a_thing or _is_occasion(f"{owner} {label}", event) else 0
    return 0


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
    return " ".join([*(above.words for above in section.above() if above.is_title), document, section.header])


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
    """Its children, without subsections on upkeep, training and the like."""
    for child in section.children:
        is_heading = child.is_title and child.children
        is_response = cue("part").search(child.words) or cue("response").search(child.words)
        if not (is_heading and cue("other_purpose").search(child.words) and not is_response):
            yield child
