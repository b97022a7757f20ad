"""A report from the conversation, opened on its own."""

import re
from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QScrollArea, QWidget

from app.agent.reply import Reply
from app.ui.block_view import blocks_view
from app.ui.questions import open_dialog
from app.ui.widgets import Translator, button, column, label, named, row

SIZE, MOST_ROWS, LONGEST_FILE_NAME = (880, 640), 60, 60


def open_report(parent: QWidget, text: Translator, report: Reply, save: Callable[[], object]) -> None:
    dialog, area = QDialog(parent), named(QScrollArea(widgetResizable=True), report.title)
    area.setWidget(view := blocks_view(report.blocks, report.language, MOST_ROWS))
    view.setContentsMargins(0, 0, 10, 0)
    buttons = row(None, button(text("close"), dialog.reject), button(text("save_pdf"), save, "primary", "file-down"))
    dialog.setLayout(column(label(report.title, "heading"), area, buttons, margin=18))
    dialog.resize(*SIZE)
    open_dialog(dialog, report.title)


def file_name(title: str) -> str:
    return re.sub(r"\W+", "-", title).strip("-").lower()[:LONGEST_FILE_NAME]
