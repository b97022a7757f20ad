"""The amber bar that warns of a scheduled change which is about to weaken detection."""

from PySide6.QtCore import Signal

from app.ui.notice_bar import NoticeBar
from app.ui.session import Session
from app.ui.widgets import Translator, button
from knowledge.base.wording import Joined, Phrase, lines
from tools.declaration import Call
from tools.describe import change_text
from tools.promises.coming import WARNING_AHEAD, Coming
from tools.sites.site import MINUTE

LOOK_EVERY_MS, MOST_SHOWN = 1000, 2


class StartingBar(NoticeBar):
    acted = Signal(object, str, str, object)
    """The arguments of `ChatPane.act`."""

    def __init__(self, session: Session, text: Translator) -> None:
        cancel = button(text(Phrase("schedule.cancel")), lambda: self._cancel())
        super().__init__("starting", cancel, margin=8, look_every_ms=LOOK_EVERY_MS)
        self._session, self._text = session, text
        self._soon: list[Coming] = []

    def _look(self) -> None:
        if not (promises := self._session.promises):
            return
        known = {coming.change.setting for coming in self._soon}
        near = (coming for coming in promises.coming() if promises.keeper.time_to(coming) <= WARNING_AHEAD)
        self._soon = soon = [coming for coming in near if coming.may_weaken]
        rows = [
            Phrase(
                "schedule.soon",
                minutes=max(1, -(-promises.keeper.time_to(coming) // MINUTE)),
                what=Joined([coming.change.label, change_text(coming.change, coming.starts_at)], ": "),
            )
            for coming in soon[:MOST_SHOWN]
        ]
        more = Phrase("value.more", count=len(soon) - MOST_SHOWN) if soon[MOST_SHOWN:] else None
        self.notice.setText(self._text(lines(*rows, more)))
        self.setVisible(bool(soon))
        if any(coming.change.setting not in known for coming in soon):
            self.appeared.emit(self.notice.text())

    def _cancel(self) -> None:
        names = Joined(dict.fromkeys(coming.change.label for coming in self._soon[:MOST_SHOWN]))
        words = self._text(Phrase("schedule.cancel_words", what=names))
        self.acted.emit(Call("end_change"), words, "", [coming.change.setting for coming in self._soon])
