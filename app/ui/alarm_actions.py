"""What a card's buttons and menu do."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from app.agent.reply import Reply
from app.one_click import Click
from app.ui.alarm_card import AlarmCard, ids_text
from app.ui.alarm_dialogs import FalseAlarmDialog, NotesDialog
from app.ui.emergency_card import EmergencyCard
from app.ui.questions import ask_reason, ask_text, open_dialog
from app.ui.session import Session
from app.ui.widgets import Translator
from knowledge.base.wording import Joined, Phrase, UserError
from tools.declaration import Call
from tools.describe import types_of
from tools.desk.alarm_groups import Group
from tools.sites.alarms import Alarm
from tools.sites.site import Snapshot

MUTE_MINUTES = (15, 30, 60, 240)


class AlarmActions(QObject):
    """Whatever weakens detection, or acknowledges a grave alarm, goes to the chat and gets its dialog there."""

    acted = Signal(object, str)
    """With the call for the chat, and the words that say it."""
    finished = Signal(object)
    """With what to tell the operator."""
    undoable = Signal(str)
    """With the key of the card whose change can be taken back."""

    def __init__(self, session: Session, text: Translator, panel: QWidget) -> None:
        super().__init__(panel)
        self._session, self._text, self._panel = session, text, panel
        self._undos: dict[str, Click] = {}
        self._under_way: list[Click] = []

    def forget(self) -> None:
        self._undos.clear()

    def do(self, card: AlarmCard, name: str, site: Snapshot) -> None:
        group = card.group
        match name:
            case "acknowledge" if group.first.is_grave:
                self._in_chat("acknowledge_alarms", "acknowledge", group.open)
            case "acknowledge":
                self._change(group, "acknowledge_alarms", "acknowledge", group.open)
            case "false":
                self._ask_why(group, site)
            case "close":
                self.close([alarm.id for alarm in group.alarms])
            case "undo":
                self.undo(group.key)
            case "picture":
                self._in_chat("get_snapshot", "picture", (group.latest,))
            case "menu":
                anchor = card.buttons["menu"]
                self._menu(card, site).popup(anchor.mapToGlobal(anchor.rect().bottomLeft()))

    def undo(self, key: str) -> None:
        if click := self._undos.get(key):
            self._send(key, click)

    def close(self, alarms: Sequence[str], account: str = "") -> None:
        queue = self._session.assistant.queue
        closed = Phrase("window.closed_alarms", count=len(alarms))
        self._session.site_lane.run(partial(queue.close, alarms, account), lambda _: self._end(closed), self._end)

    def close_emergency(self, card: EmergencyCard) -> None:
        queue, entry, closed = self._session.assistant.queue, card.entry, Phrase("window.closed_emergency")

        def close(account: str = "") -> None:
            work = partial(queue.close_emergency, entry, account)
            self._session.procedures_lane.run(work, lambda _: self._end(closed), self._end)

        prompt = "close_emergency_why" if card.has_steps_left else "close_emergency_how"
        ask_text(self._panel, self._text, self._text(prompt), close)

    def _menu(self, card: AlarmCard, site: Snapshot) -> QMenu:
        text, group, menu = self._text, card.group, QMenu(self._panel)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        entries: dict[str, Callable[[], object]] = {
            "take": partial(self._change, group, "assign_alarm", "take", group.alarms),
            "assign": partial(self._ask_whom, group),
            "notes": partial(self._show_notes, card, site),
            "procedure": partial(self._in_chat, "get_alarm_procedure", "procedure", (group.first,)),
            "picture": partial(self._in_chat, "get_snapshot", "picture", (group.latest,)),
            "list": partial(self._in_chat, "get_alarms", "list", group.alarms),
            "report": partial(self._in_chat, "get_incident_report", "report", group.alarms),
        }
        for name, act in entries.items():
            menu.addAction(text(f"card_{name}"), act).setObjectName(f"card_{name}")
        menu.addSeparator()
        camera, types = site.camera_of(group.first.id), types_of(group.first)
        mutes = menu.addMenu(text("card_mute", types=types).replace("&", "&&"))
        for minutes in MUTE_MINUTES:
            call = Call("mute_cameras", {"cameras": [camera.id], "minutes": minutes, "types": list(group.first.types)})
            words = text("mute_words", types=types, camera=camera.label, minutes=minutes)
            ask = partial(ask_reason, self._panel, text, words, partial(self.acted.emit, call))
            action = mutes.addAction(text("for_minutes", minutes=minutes), ask)
            action.setObjectName(f"card_mute_{minutes}")
        return menu

    def _ask_why(self, group: Group, site: Snapshot) -> None:
        dialog = FalseAlarmDialog(self._text, group, site, self._panel)
        dialog.accepted.connect(
            lambda: self._change(group, "mark_false_alarm", "false", group.alarms, reason=dialog.reason.text().strip())
        )
        open_dialog(dialog, self._text("card_false"))

    def _ask_whom(self, group: Group) -> None:
        def ask(names: list[str]) -> None:
            prompt = self._text("assign_prompt", alarm=ids_text(group.alarms))
            ask_text(self._panel, self._text, prompt, assign, suggestions=names)

        def assign(name: str) -> None:
            self._change(group, "assign_alarm", "assign", group.alarms, owner=name)

        self._session.queue_lane.run(self._session.assistant.logbook.recent_names, ask, lambda _: ask([]))

    def _show_notes(self, card: AlarmCard, site: Snapshot) -> None:
        group, dialog = card.group, NotesDialog(self._text, card.card, site, self._panel)

        def write() -> None:
            arguments = {"text": dialog.note.text(), "for_next_shift": dialog.for_next_shift.isChecked()}
            self._change(group, "write_log", "note", (group.first,), **arguments)

        dialog.accepted.connect(write)
        open_dialog(dialog, self._text("notes_title"))

    def _in_chat(self, tool: str, key: str, alarms: tuple[Alarm, ...]) -> None:
        call = Call(tool, {"alarms": [alarm.id for alarm in alarms]})
        self.acted.emit(call, self._text(f"{key}_words", alarm=ids_text(alarms)))

    def _change(self, group: Group, tool: str, key: str, alarms: tuple[Alarm, ...], **arguments: Any) -> None:
        call = Call(tool, {"alarms": [alarm.id for alarm in alarms], **arguments})
        self._send(group.key, Click(call, self._text(f"{key}_words", alarm=ids_text(alarms)), alarms))

    def _send(self, key: str, click: Click, pin: str = "") -> None:
        def failed(error: UserError) -> None:
            self._under_way.remove(click)
            self._end(error)

        if click not in self._under_way:  # A double click is one.
            self._under_way.append(click)
            work = partial(self._session.assistant.click, click, self._text.language, pin)
            self._session.site_lane.run(work, partial(self._sent, key, click), failed)

    def _sent(self, key: str, click: Click, reply: Reply) -> None:
        self._under_way.remove(click)
        if reply.needs_pin:
            again = partial(self._send, key, click)
            ask_text(self._panel, self._text, self._text("pin"), again, echo=QLineEdit.EchoMode.Password)
            return
        if reply.failed:  # It needs more words than there is room for here.
            self._session.announced.emit(reply)
            self._end(UserError(Phrase("window.click_failed", words=click.words)))
        else:
            self._end(_summary(click, reply))
        if click.undo_of:
            self._undos.pop(key, None)
        elif reply.undo:
            self._undos[key] = Click(Call("undo"), self._text("undo_words"), _afterwards(click, reply), reply.undo)
            self.undoable.emit(key)

    def _end(self, outcome: object) -> None:
        self.finished.emit(outcome)
        self._session.look()


def _afterwards(click: Click, reply: Reply) -> list[Alarm]:
    made: dict[str, Any] = {o.change.target: o.change for o in reply.outcomes if o.status == "applied"}
    return [replace(a, **{made[a.id].field: made[a.id].after}) for a in click.shown if a.id in made]


def _summary(click: Click, reply: Reply) -> object:
    if not reply.outcomes:
        return Joined([reply.message.partition("\n")[0]])
    change, (first, *others) = reply.outcomes[0].change, click.shown
    alarms = Joined([first.id, Phrase("window.grave_others", count=len(others)) if others else None], " ")
    key = f"undone_{change.field}" if click.undo_of else "owner" if change.field == "owner" else change.after
    return Phrase(f"window.did_{key}", alarm=alarms, name=change.after or Phrase("value.nobody"))
