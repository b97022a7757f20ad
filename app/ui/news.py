"""What was announced while the conversation was out of sight."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QSizePolicy

from app.agent.reply import Reply
from app.ui.icons import Glyph
from app.ui.widgets import ElidedLabel, Translator, button, restyle, row
from tools.describe import change_line


class News(QFrame):
    """It stands beside the message box and is no taller, so nothing moves when it appears."""

    def __init__(self, text: Translator, on_read: Callable[[], object]) -> None:
        super().__init__()
        self._text, self._count, self._has_failure = text, 0, False
        self.gist, self.button = ElidedLabel(), button("", on_read, "link")
        layout = row(Glyph("bell"), self.gist, self.button)
        layout.setContentsMargins(10, 0, 10, 0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.hide()

    def add(self, reply: Reply) -> None:
        """Good news does not take the place of bad."""
        self._count += 1
        self._has_failure |= reply.failed
        if reply.failed or not self._has_failure:
            is_one_change = len(reply.outcomes) == 1 and not reply.failed
            gist = self._text(change_line(reply.outcomes[0].change)) if is_one_change else reply.message
            self.gist.setText(" ".join(gist.split()))
        self.button.setText(self._text("read_news", count=self._count))
        restyle(self, "bad_news" if self._has_failure else "news")
        self.show()

    def clear(self) -> None:
        self._count, self._has_failure = 0, False
        self.hide()
