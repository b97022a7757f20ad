"""A data folder of version 0.2.0, in today's window."""

import zipfile
from pathlib import Path

from app.home import Home
from tests.test_window_logbook import logbook_view, texts
from tests.test_window_reports import shows
from tools.declaration import Call


def test_its_conversation_changes_and_documents_are_in_every_view(absent_operator, tmp_path):
    operator = absent_operator
    with zipfile.ZipFile(Path(__file__).with_name("data") / "0.2.0.zip") as archive:
        archive.extractall(folder := tmp_path / "old")
    operator.home = Home(folder)
    operator.launch()
    operator.until(lambda: "interval 15 s → 44 s" in operator.reads())
    assert "when is the desiccant cartridge replaced?" in operator.reads()
    assert operator.value() == 44
    operator.until(lambda: operator.value("cam-02", "monitoring"))  # Its pause is long overdue.
    operator.until(lambda: operator.library and operator.cards)
    view = logbook_view(operator)
    operator.until(lambda: any("44 s" in text for text in texts(view)))
    for tool, words in (("get_handover", "Truck Scale"), ("get_review", "Truck Scale")):
        report = operator.window.session.assistant.report(Call(tool), "en")
        assert words in report.text
        operator.window.open_report(report)
        shows(operator, words)
