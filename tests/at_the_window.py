"""Someone at the window."""

from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QInputMethodEvent, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

from app.ui.confirm import ConfirmDialog
from app.ui.launch import Desk
from app.ui.session import Session

PATIENCE_MS = 40_000
LEFT = Qt.MouseButton.LeftButton


class Operator:
    def __init__(self, qtbot, home):
        self.qtbot, self.home, self.desk = qtbot, home, None

    @property
    def window(self):
        return self.desk and self.desk.window

    def launch(self, wait=True, **options):
        self.quit()
        self.desk = Desk(Session(self.home, **options))
        if wait:
            self.until(lambda: self.window.banner.clock.text())

    def quit(self):
        if self.window:
            self.window.session.close()
            self.window.hide()
            # Left to Python's collector, they and their timers could be destroyed on any thread.
            for part in (*self.desk._windows, self.window.session, self.desk):
                part.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.desk = None

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        self.until(lambda: not self.window.chat.is_busy)

    def type(self, text):
        typed = QInputMethodEvent()
        typed.setCommitString(text)
        QApplication.sendEvent(self.window.chat.composer, typed)
        self.qtbot.keyClick(self.window.chat.composer, Qt.Key.Key_Return)

    def say(self, text):
        self.type(text)
        self.settle()

    def click(self, text, within=None):
        buttons = [
            b for b in (within or self.window).findChildren(QPushButton) if text in (b.accessibleName(), b.text())
        ]
        buttons = buttons or [b for b in (within or self.window).findChildren(QPushButton) if text in b.text()]
        self.qtbot.mouseClick(buttons[-1], LEFT)
        self.settle()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(500, 300), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
            QApplication.sendEvent(self.window, event)
            assert event.isAccepted()

    @property
    def dialog(self):
        return next((dialog for dialog in self.window.findChildren(ConfirmDialog) if dialog.isVisible()), None)

    def reads(self, widget=None):
        labels = (widget := widget or self.window.chat.transcript).findChildren(QLabel)
        shown = (label for label in labels if label.isVisibleTo(widget) and label.objectName() != "time")
        return "\n".join(
            QTextDocumentFragment.fromHtml(x.text()).toPlainText()
            if x.textFormat() == Qt.TextFormat.RichText
            else x.text()
            for x in shown
        )

    def choose(self, name):
        self.window.findChild(QAction, name).trigger()

    @property
    def cards(self):
        """The first alarm of each card of the queue, from the top."""
        return [card.group.first.id for card in self.window.queue.list.cards]

    def card(self, alarm):
        self.until(lambda: self.window.queue.list.card_of(alarm))
        return self.window.queue.list.card_of(alarm)

    def choose_on_card(self, alarm, name):
        self.qtbot.mouseClick(self.card(alarm).buttons["menu"], LEFT)
        menu = QApplication.activePopupWidget()
        menu.close()
        menu.findChild(QAction, name).trigger()
        self.settle()

    def find(self, kind):
        self.until(lambda: [found for found in self.window.findChildren(kind) if found.isVisible()])
        return [found for found in self.window.findChildren(kind) if found.isVisible()][-1]

    @property
    def library(self):
        documents = self.window.library.documents
        return "\n".join(documents.item(row).text() for row in range(documents.count()))

    def value(self, target="cam-04", field="detection_interval_s"):
        return self.window.session.assistant.site.snapshot().value(target, field)
