"""A cited page, beside the chat."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPixmap, QResizeEvent
from PySide6.QtWidgets import QFrame, QScrollArea

from app.ui.questions import ask_password
from app.ui.session import Session
from app.ui.widgets import Translator, button, column, label, named, row
from knowledge.base.wording import Phrase, UserError
from knowledge.library import Document
from knowledge.pages import Citation

NARROWEST, REDRAW_AFTER_MS = 340, 150
SIZES = (1, 1.4, 2, 3)  # times the width of the view


class PageView(QFrame):
    shown = Signal(bool)

    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self.setObjectName("page")
        self._session, self._text = session, text
        self._cited: Citation | None = None
        self._number, self._size = 1, 0
        self.title, self.picture = label(style="strong"), label()
        self.picture.setWordWrap(False)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter)
        self._area = named(QScrollArea(widgetResizable=True), text("page"))
        self._area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._area.setWidget(self.picture)
        self.back = named(button("‹", lambda: self._turn(-1), "choice"), text("previous_page"))
        self.forward = named(button("›", lambda: self._turn(1), "choice"), text("next_page"))
        self.smaller = named(button("−", lambda: self._zoom(-1), "choice"), text("zoom_out"))
        self.larger = named(button("+", lambda: self._zoom(1), "choice"), text("zoom_in"))
        self.close_button = button(text("close"), self.hide, "choice")
        for control, keys in zip(
            (self.back, self.forward, self.smaller, self.larger, self.close_button),
            ("Alt+Left", "Alt+Right", "Ctrl+-", "Ctrl+=", "Ctrl+W"),
            strict=True,
        ):
            control.setShortcut(keys)
        header = column(self.title, row(self.back, self.forward, self.smaller, self.larger, None, self.close_button))
        self.outdated = label(text("outdated"), "warning")
        self.unlock = button(text("enter_password"), self._ask_password, "primary")
        self.setLayout(column(header, self.outdated, self.unlock, self._area, margin=10))
        self.outdated.hide()
        self.unlock.hide()
        self.setMinimumWidth(NARROWEST)
        self._redraw = QTimer(self, singleShot=True, interval=REDRAW_AFTER_MS)
        self._redraw.timeout.connect(self._draw)

    def show_citation(self, citation: Citation) -> None:
        self._cited, self._number = citation, citation.page
        self.picture.clear()
        self.show()
        self._redraw.start(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw.start(REDRAW_AFTER_MS)

    def setVisible(self, visible: bool) -> None:
        self.shown.emit(visible)
        super().setVisible(visible)

    def _zoom(self, steps: int) -> None:
        self._size = min(max(self._size + steps, 0), len(SIZES) - 1)
        self._draw()

    def _turn(self, pages: int) -> None:
        self._number += pages
        self._draw()

    def _draw(self) -> None:
        cited, number, session = self._cited, self._number, self._session
        if not cited:
            return
        width = int(self._area.viewport().width() * self.devicePixelRatio() * SIZES[self._size])

        def draw() -> tuple[QImage, float, Document]:
            document = session.assistant.documents.library.document(cited.document)
            boxes, turn = (cited.boxes, cited.turn) if number == cited.page else ([], None)
            depth = min((box[1] for box in boxes), default=0)
            png = session.assistant.documents.jobs.passwords.call(
                session.page_worker, "ingest.drawing:draw_page", document, number, boxes, turn, width
            )
            return QImage.fromData(png), depth, document

        self.title.setText(self._text(Phrase("reply.source", file=cited.title, page=number)))
        self.back.setEnabled(False)
        self.forward.setEnabled(False)
        session.pages_lane.run(draw, lambda drawn: self._show(*drawn), self._explain)

    def _show(self, image: QImage, depth: float, document: Document) -> None:
        self.unlock.hide()
        self.outdated.setVisible(document.standing == "retired")
        image.setDevicePixelRatio(self.devicePixelRatio())
        self.picture.setPixmap(QPixmap.fromImage(image))
        self.back.setEnabled(self._number > 1)
        self.forward.setEnabled(self._number < document.page_count)
        top = int(depth * image.deviceIndependentSize().height()) - self._area.height() // 4
        QTimer.singleShot(0, self, lambda: self._area.verticalScrollBar().setValue(top))

    def _explain(self, error: UserError) -> None:
        is_locked = error.phrase.key == "error.locked_pdf"
        self.unlock.setVisible(is_locked)
        if not is_locked:
            self.title.setText(self._text(error))

    def _ask_password(self, trouble: UserError | None = None) -> None:
        cited, session = self._cited, self._session
        if not cited:
            return

        def accept(password: str) -> None:
            documents = session.assistant.documents
            documents.jobs.passwords.accept(session.page_worker, documents.library.document(cited.document), password)

        def entered(password: str) -> None:
            session.pages_lane.run(lambda: accept(password), lambda _: self._draw(), self._ask_password)

        ask_password(self, self._text, cited.title, entered, trouble)
