"""Saving a report, for the window and the command line alike."""

import re
from pathlib import Path

from app.agent.reply import Reply
from ingest.worker import Worker
from knowledge.base.files import replacing
from knowledge.base.wording import problem
from tools.blocks import Table

WRITERS = {".pdf": "app.ui.paper:write_pdf", ".xlsx": "app.workbook:write_workbook"}
LONGEST_FILE_NAME = 80


def formats_of(report: Reply) -> list[str]:
    has_table = any(isinstance(block, Table) and block.rows for block in report.blocks)
    return [".pdf", ".xlsx"] if has_table else [".pdf"]


def file_name(report: Reply) -> str:
    return "-".join(re.findall(r"\w+", report.title.lower()))[:LONGEST_FILE_NAME] or "report"


def check_format(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise problem("report_format", name=path.name)


def save_report(report: Reply, path: Path) -> None:
    """In a process of its own: laying out many pages would hold up the window, and a terminal has no Qt running."""
    check_format(path)
    if path.suffix.lower() not in formats_of(report):
        raise problem("no_tables")
    worker = Worker()
    try:
        with replacing(path) as scratch:
            scratch.touch()  # Qt would not say why it cannot write there.
            worker.call(WRITERS[path.suffix.lower()], report.title, report.blocks, report.language, scratch)
    except OSError as error:
        raise problem("report_not_saved", path=path, cause=error.strerror or error) from error
    finally:
        worker.stop()
