"""The procedure for an alarm or a reported emergency as a checklist. Its ticks are entries of the logbook."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from knowledge.base.wording import Language, language_of, problem
from knowledge.procedures.procedure import Deadline, Procedure, Step
from tools.desk.emergencies import EMERGENCY, Emergency, advice_for
from tools.desk.logbook import Entry, Logbook
from tools.desk.procedures import Guidance, Procedures
from tools.sites.alarms import Alarm
from tools.sites.site import Snapshot

STEP_DONE, STEP_SKIPPED, STEP_REOPENED = MARKS = "step_done", "step_skipped", "step_reopened"
"""A skipped step did not apply."""
CLOCK_SLACK = timedelta(days=1)  # A clock that is set back must lose no tick.

type Subject = Alarm | Entry
"""An entry is that of an emergency."""


@dataclass(frozen=True)
class Checklist:
    subject: Subject
    guidance: Guidance
    ticks: Mapping[str, Entry]
    """By the key of each step that is done or skipped: who closed it, and when."""
    deadlines: list[tuple[Deadline, datetime | None]]
    """The soonest first, each with its time if the document's words fix one."""
    is_closed: bool
    """No step is left, or there are none. A later revision of the document does not open it again."""

    @property
    def procedure(self) -> Procedure | None:
        return self.guidance.procedure

    @property
    def steps(self) -> list[Step]:
        return self.procedure.steps if self.procedure else []

    @property
    def left(self) -> list[Step]:
        return [] if self.is_closed else [step for step in self.steps if step.key not in self.ticks]


class Checklists:
    """For any thread but the window's: it reads the library and the logbook."""

    def __init__(self, procedures: Procedures, logbook: Logbook) -> None:
        self._procedures, self._logbook = procedures, logbook

    def of(self, subject: Subject, site: Snapshot, language: Language = "en") -> Checklist:
        """`language` chooses between a site's English and Korean documents, until a step has been ticked."""
        if isinstance(subject, Alarm):
            marks = self._logbook.entries(*MARKS, alarm=subject.id)
            guidance = self._procedures.for_alarm(subject, site, language, marks[0].data["document"] if marks else "")
        else:
            later = self._logbook.entries(*MARKS, since=subject.at - CLOCK_SLACK)
            marks = [mark for mark in later if mark.data.get(EMERGENCY) == subject.id]
            emergency = Emergency.of(subject)  # Its own language keeps the ticks when the window's changes.
            guidance = advice_for(emergency, self._procedures, site, language_of(subject.text)).as_one(emergency)
        steps = guidance.procedure.steps if guidance.procedure else []
        latest = {entry.data["step"]: entry for entry in reversed(marks)}
        ticks = {s.key: entry for s in steps if (entry := latest.get(s.key)) and entry.kind != STEP_REOPENED}
        is_closed = len(ticks) == len(steps) or bool(marks and _closes(marks[0], subject))
        deadlines = self._procedures.due(guidance.procedure, subject.at, site)
        return Checklist(subject, guidance, ticks, deadlines, is_closed)

    def still_open(self, alarms: Collection[Alarm], site: Snapshot, language: Language = "en") -> set[str]:
        """The ids of those that have steps left. It is quick for thousands."""
        marks = self._logbook.entries(*MARKS, alarms=[alarm.id for alarm in alarms])
        latest = {entry.alarm: entry for entry in reversed(marks)}
        examples = {(alarm.types, alarm.camera): alarm for alarm in alarms}
        has_steps = {key: self._procedures.for_alarm(a, site, language).procedure for key, a in examples.items()}
        return {
            alarm.id
            for alarm in alarms
            if has_steps[alarm.types, alarm.camera]
            and not (
                (mark := latest.get(alarm.id)) and (_closes(mark, alarm) or self.of(alarm, site, language).is_closed)
            )
        }

    def mark(self, subject: Subject, site: Snapshot, language: Language, key: str, kind: str) -> Checklist:
        """`kind` is one of MARKS."""
        before = self.of(subject, site, language)
        step = next((step for step in before.steps if step.key == key), None)
        if not step or not before.procedure:
            raise problem("step_gone")
        if kind == (before.ticks[key].kind if key in before.ticks else STEP_REOPENED):
            return before
        is_last = kind != STEP_REOPENED and len({key, *before.ticks}) == len(before.steps)
        data = {"step": key, "document": before.procedure.document, "closes": _kind_of(subject) if is_last else ""}
        if isinstance(subject, Alarm):
            self._logbook.append(kind, step.text, alarm=subject.id, camera=subject.camera, data=data)
        else:
            self._logbook.append(kind, step.text, camera=subject.camera, data=data | {EMERGENCY: subject.id})
        return self.of(subject, site, language)


def _closes(mark: Entry, subject: Subject) -> bool:
    """An alarm that has since become graver has other steps."""
    return bool(mark.data["closes"] == _kind_of(subject))


def _kind_of(subject: Subject) -> str:
    return subject.types[0] if isinstance(subject, Alarm) else subject.kind
