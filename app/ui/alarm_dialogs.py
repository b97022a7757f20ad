"""What a card asks: why an alarm is false, and a note on it."""

from functools import partial
from itertools import batched

from PySide6.QtWidgets import QCheckBox, QDialog, QLayout, QLineEdit, QPlainTextEdit, QPushButton, QWidget

from app.ui.alarm_card import ids_text
from app.ui.widgets import Translator, button, column, entry, label, named, row
from knowledge.base.wording import Joined, Phrase, lines
from tools.arguments.free_text import LONGEST_TEXT
from tools.describe import time_text, types_of
from tools.desk.alarm_groups import Group
from tools.desk.people import person
from tools.desk.queue import Card
from tools.sites.site import Snapshot

REASONS = {
    "fire": ("hot_work", "light", "steam", "test"),
    "smoke": ("steam", "dust", "light", "test"),
    "fall": ("crouching", "object", "light", "test"),
    "no_helmet": ("worn", "outside", "object", "test"),
    "no_vest": ("worn", "outside", "object", "test"),
}
USUAL_REASONS = ("object", "outside", "light", "test")


class FalseAlarmDialog(QDialog):
    """It is the confirmation, so it shows all that will change."""

    def __init__(self, text: Translator, group: Group, site: Snapshot, parent: QWidget) -> None:
        super().__init__(parent)
        first = group.first
        self.reason = entry(text("false_why"))
        self.reason.setMaxLength(LONGEST_TEXT)
        self.reason.setPlaceholderText(text("own_words"))
        reasons = [text(f"false_{name}") for name in REASONS.get(first.types[0], USUAL_REASONS)]
        quick = [button(reason, partial(self._pick, reason)) for reason in reasons]
        warning = Phrase("warning.false_alarm", types=types_of(first))
        confirm = button(
            text("mark_false", count=len(group.alarms)), self.accept, "danger" if first.is_grave else "primary"
        )
        confirm.setDefault(not first.is_grave)
        self.setLayout(
            column(
                label(text("false_why"), "heading"),
                _subject(text, group, site),
                *([label(f"⚠ {text(warning)}", "warning")] if first.is_grave else []),
                *(row(*pair) for pair in batched(quick, 2, strict=True)),
                self.reason,
                _decisions(self, text, confirm, self.reason),
                margin=18,
            )
        )
        self.reason.setFocus()

    def _pick(self, reason: str) -> None:
        self.reason.setText(reason)
        self.reason.setFocus()


class NotesDialog(QDialog):
    def __init__(self, text: Translator, card: Card, site: Snapshot, parent: QWidget) -> None:
        super().__init__(parent)
        self.note, self.for_next_shift = entry(text("new_note")), QCheckBox(text("note_for_next_shift"))
        self.note.setMaxLength(LONGEST_TEXT)
        self.note.setPlaceholderText(text("new_note"))
        rows = (Joined([time_text(n.at, site), person(n.who), n.text], " · ") for n in reversed(card.notes))
        earlier = named(QPlainTextEdit(text(lines(*rows)), readOnly=True, tabChangesFocus=True), text("notes_title"))
        confirm = button(text("add_alarm_note"), self.accept, "primary")
        confirm.setDefault(True)
        self.setLayout(
            column(
                _subject(text, card.group, site),
                *([earlier] if card.notes else []),
                self.note,
                self.for_next_shift,
                _decisions(self, text, confirm, self.note),
                margin=18,
            )
        )
        self.note.setFocus()


def _subject(text: Translator, group: Group, site: Snapshot) -> QWidget:
    parts = [ids_text(group.alarms), site.camera_of(group.first.id).label, types_of(group.first)]
    return label(text(Joined([*parts, time_text(group.first.at, site)], " · ")), "strong")


def _decisions(dialog: QDialog, text: Translator, confirm: QPushButton, needed: QLineEdit) -> QLayout:
    confirm.setEnabled(False)
    needed.textChanged.connect(lambda typed: confirm.setEnabled(bool(typed.strip())))
    return row(None, button(text("cancel"), dialog.reject), confirm)
