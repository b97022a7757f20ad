"""The Reports view: the handover, an incident or a review, to read and to save."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QTabBar, QWidget

from app.agent.compose import plain_reply
from app.agent.reply import Reply
from app.saving import file_name, formats_of, save_report
from app.ui.report_choosers import Arguments, IncidentChooser, PeriodChooser
from app.ui.report_page import ReportPage
from app.ui.session import Session
from app.ui.widgets import VIEW_MARGIN, Translator, button, column, label, named, restyle, row
from knowledge.base.wording import Phrase, UserError
from tools.declaration import Call
from tools.sites.lookout import Sight
lazy from tools.arguments.moments import moment_in
lazy from tools.desk.incident import recent_incidents

HANDOVER, INCIDENT, REVIEW = TABS = "get_handover", "get_incident_report", "get_review"
FILE_TYPES = {".pdf": "PDF (*.pdf)", ".xlsx": "Excel (*.xlsx)"}
ACCOUNT_LINES = 3


class ReportsView(QWidget):
    def __init__(self, session: Session, text: Translator) -> None:
        super().__init__()
        self._session, self._text = session, text
        self._asked = 0
        """Counts the requests, so that the answer to one that has been overtaken is dropped."""
        self._is_given = False
        """The report came from a conversation, and stays as it was written."""
        self._drafts: dict[str, str] = {}
        """Accounts that are not kept yet, by their report's incident."""
        self.tabs = named(QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), text("view_reports"))
        for tool in TABS:
            self.tabs.addTab(text(Phrase(f"report.{tool}")))
        self.incident, self.period, self.page = IncidentChooser(text), PeriodChooser(text), ReportPage()
        refresh = named(button("", self.refresh, "choice", "rotate-ccw"), text("refresh_report"))
        refresh.setToolTip(text("refresh_report"))
        self.save_buttons = {
            ".pdf": button(text("save_pdf"), lambda: self.save(self.page.report, ".pdf"), "choice", "file-down"),
            ".xlsx": button(text("save_xlsx"), lambda: self.save(self.page.report, ".xlsx"), "choice", "sheet"),
        }
        self.status = label()
        self.account = named(
            QPlainTextEdit(placeholderText=text("account_hint"), tabChangesFocus=True), text("account")
        )
        self.keep_button = button(text("keep_account"), self._keep_account, "primary")
        self._writing = QWidget()
        self._writing.setLayout(row(self.account, self.keep_button))
        head = row(self.tabs, None, refresh, *self.save_buttons.values())
        layout = column(head, self.incident, self.period, self.status, self.page, self._writing, margin=VIEW_MARGIN)
        layout.setStretchFactor(self.page, 1)
        self.setLayout(layout)
        named(self.page, text("view_reports"))
        for signal in (self.tabs.currentChanged, self.incident.changed, self.period.changed):
            signal.connect(lambda: self.refresh())
        self.account.textChanged.connect(self._note_draft)
        session.sighted.connect(self._see)
        session.site_changed.connect(self._forget_site)
        self._show(Reply())

    @property
    def tool(self) -> str:
        return TABS[self.tabs.currentIndex()]

    def open(self, report: Reply) -> None:
        """Any titled reply. One that is of no other tab, such as that to signing in, goes under the handover's."""
        call = next((call for call in report.calls if call.tool in TABS), None)
        self._asked, self._is_given = self._asked + 1, not self.isVisible()
        self.tabs.blockSignals(True)
        self.tabs.setCurrentIndex(TABS.index(call.tool) if call else 0)
        self.tabs.blockSignals(False)
        if call and call.tool == REVIEW and (site := self.period.site):
            start, end = (call.arguments.get(name) for name in ("since", "until"))
            self.period.adopt(call.arguments, start and moment_in(start, site.now), end and moment_in(end, site.now))
        self._show(report)

    def refresh(self, news: Phrase | None = None) -> None:
        session, language = self._session, self._text.language
        arguments = {INCIDENT: self.incident.arguments, REVIEW: self.period.arguments()}
        call = Call(self.tool, arguments.get(self.tool, {}))
        self._asked = asked = self._asked + 1

        def write() -> Reply | None:
            return session.assistant.report(call, language) if asked == self._asked else None

        def show(report: Reply | None) -> None:
            if report and asked == self._asked:
                self._show(report)
                if news:
                    self._tell(news, "success")

        self._show(Reply.saying(Phrase("window.working"), language))
        session.records_lane.run(write, show, lambda error: show(plain_reply(error, language)))

    def save(self, report: Reply, suffix: str) -> None:
        name, _ = QFileDialog.getSaveFileName(self, dir=file_name(report) + suffix, filter=FILE_TYPES[suffix])
        if name:
            path = Path(name if name.lower().endswith(suffix) else name + suffix)
            self._tell(Phrase("window.working"), "hint")
            saved = Phrase("window.saved", path=path)
            self._session.setup_lane.run(
                partial(save_report, report, path), lambda _: self._tell(saved, "success"), self._warn
            )

    def showEvent(self, event: QShowEvent) -> None:
        """Coming back to the view brings the report up to date."""
        if not event.spontaneous():
            if not self._is_given:
                self.refresh()
            self._is_given = False

    def _show(self, report: Reply) -> None:
        self.page.show_report(report)
        self.status.hide()
        self.incident.setVisible(self.tool == INCIDENT)
        self.period.setVisible(self.tool == REVIEW)
        for suffix, save_button in self.save_buttons.items():
            save_button.setEnabled(bool(report.title) and suffix in formats_of(report))
        if incident := self._incident_shown:
            self.incident.adopt(incident)
        self._writing.setVisible(bool(incident))
        self.account.setPlainText(self._drafts.get(str(incident), ""))
        self.account.setFixedHeight(self.account.fontMetrics().lineSpacing() * (ACCOUNT_LINES + 1))
        if self.tool == INCIDENT and report.calls and (site := self.incident.site):
            session = self._session
            session.records_lane.run(lambda: recent_incidents(site, session.assistant.logbook), self.incident.offer)

    @property
    def _incident_shown(self) -> Arguments | None:
        report = self.page.report
        return next((call.arguments for call in report.calls if call.tool == INCIDENT and report.title), None)

    def _note_draft(self) -> None:
        self._drafts[str(self._incident_shown)] = draft = self.account.toPlainText()
        self.keep_button.setEnabled(bool(draft.strip()))

    def _keep_account(self) -> None:
        def kept(_: None) -> None:
            self._writing.setEnabled(True)
            self._drafts.pop(str(incident), None)
            self.refresh(Phrase("window.account_kept"))

        def failed(error: UserError) -> None:
            self._writing.setEnabled(True)
            self._warn(error)

        if incident := self._incident_shown:
            account = self.account.toPlainText()
            self._writing.setEnabled(False)
            self._session.records_lane.run(lambda: self._session.assistant.add_account(incident, account), kept, failed)

    def _see(self, sight: Sight) -> None:
        self.incident.site = self.period.site = sight.site

    def _forget_site(self) -> None:
        self.incident.adopt({})
        self.period.adopt({}, None, None)
        self._drafts.clear()
        if self.isVisible():
            self.refresh()

    def _warn(self, error: UserError) -> None:
        self._tell(error, "warning")

    def _tell(self, message: object, style: str) -> None:
        self.status.setText(self._text(message))
        restyle(self.status, style)
        self.status.show()
