"""Opening a file of any supported kind as pages. Runs in a worker process."""

import html
import pkgutil
import re
import sys
from functools import lru_cache
from pathlib import Path

import charset_normalizer
import pymupdf
from markdown_it import MarkdownIt

from ingest.formats import MAX_PAGES, Format
from ingest.office import office_html
from knowledge.base.wording import problem

ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]
TAIL = 8192  # bytes in which a whole PDF has its end mark
TABLE = re.compile(r"<table>(.*?)</table>", re.DOTALL)
PAGE_WIDTH, CELL_MARGINS = 80, 3  # in characters
STYLE = """<style>
body {font-family: sans-serif; line-height: 1.4; overflow-wrap: break-word}
pre {white-space: pre-wrap; font-family: sans-serif}
table {border-collapse: collapse} td, th {border: 1px solid #999; padding: 3px 6px; text-align: left}
table.fits td, table.fits th {overflow-wrap: normal}
h1, h2, h3 {page-break-after: avoid}
</style>"""
_passwords: dict[Path, str] = {}

pymupdf.TOOLS.mupdf_display_errors(False)  # They would go to standard output, where scripts read JSON.
pymupdf.set_messages(stream=sys.stderr)
pymupdf.no_recommend_layout()


@lru_cache(maxsize=1)
def open_pages(path: Path, kind: Format) -> pymupdf.Document:
    if kind != "pdf":
        return _typeset(office_html(path, kind) if kind in ("docx", "hwpx") else _text_html(path, kind))
    document = _open_pdf(path)
    if document.needs_pass and not document.authenticate(_passwords.get(path, "")):
        raise problem("locked_pdf")
    if not document.is_pdf or not document.page_count:
        raise problem("damaged_pdf")
    if document.is_repaired and _is_cut_short(path):
        raise problem("truncated_pdf")
    return _within_limit(document)


def with_password(password: str, function: str, path: Path, *arguments: object) -> object:
    """Call a function that opens this file. The file itself stays locked."""
    _passwords[path] = password
    return pkgutil.resolve_name(function)(path, *arguments)


def check_password(path: Path, password: str) -> None:
    with _open_pdf(path) as document:
        if not document.authenticate(password):
            raise problem("wrong_password")


def _open_pdf(path: Path) -> pymupdf.Document:
    try:
        return pymupdf.open(path, filetype="pdf")
    except pymupdf.FileDataError as error:
        raise problem("damaged_pdf") from error


def _is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL))
        return b"%%EOF" not in file.read()


def _within_limit(document: pymupdf.Document) -> pymupdf.Document:
    if document.page_count > MAX_PAGES:
        raise problem("too_many_pages", limit=MAX_PAGES)
    return document


def _text_html(path: Path, kind: Format) -> str:
    decoded = charset_normalizer.from_path(path, cp_isolation=ENCODINGS).best()
    if decoded is None:
        raise problem("not_text")
    # With HTML and images off, a document can neither hide text nor pull in other files.
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    text = "\n".join(str(decoded).splitlines())
    return str(markdown.render(text)) if kind == "markdown" else f"<pre>{html.escape(text)}</pre>"


def _marked_if_it_fits(table: re.Match[str]) -> str:
    """Where it may break words, MuPDF sometimes breaks a column's widest, so that 2400 is read as "240 0"."""
    columns = max(len(re.findall(r"<t[dh]\b", row)) for row in table[1].split("<tr"))
    widths = sorted(map(len, re.sub(r"<[^>]*>", " ", table[1]).split()), reverse=True)
    fits = sum(widths[:columns]) + CELL_MARGINS * columns <= PAGE_WIDTH
    return f'<table class="fits">{table[1]}</table>' if fits else table[0]


def _typeset(body: str) -> pymupdf.Document:
    body = TABLE.sub(_marked_if_it_fits, body)
    document = pymupdf.open(stream=f"<!DOCTYPE html><html><head>{STYLE}</head><body>{body}".encode(), filetype="html")
    document.layout(pymupdf.paper_rect("a4"), fontsize=11)
    return pymupdf.open("pdf", _within_limit(document).convert_to_pdf())
