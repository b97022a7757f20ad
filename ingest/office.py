"""Word and Hangul documents as HTML. PyMuPDF opens both, but loses their tables."""

import html
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

lazy import mammoth  # Not for every start of a worker to wait for.

from ingest.formats import MAX_UNPACKED_MEGABYTES, Format
from knowledge.base.wording import problem

SECTION = re.compile(r"Contents/section(\d+)\.xml")
TAGS = {"tbl": "table", "tr": "tr", "tc": "td", "p": "div"}
LEFT_OUT = ("header", "footer", "shapeComment", "hiddenComment")
PAGE_BREAK = '<div style="page-break-before: always"></div>'


def office_html(path: Path, kind: Format) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            if (
                sum(p.file_size for p in archive.infolist() if p.filename.endswith(".xml"))
                > MAX_UNPACKED_MEGABYTES * 1e6
            ):
                raise problem("unpacks_too_large", limit=MAX_UNPACKED_MEGABYTES)
            return _hwpx(archive) if kind == "hwpx" else _docx(path)
    except (zipfile.BadZipFile, ElementTree.ParseError, KeyError, OSError, RecursionError) as error:
        raise problem("damaged_office") from error


def _docx(path: Path) -> str:
    with path.open("rb") as file:
        converted = mammoth.convert_to_html(
            file,
            convert_image=lambda image: [],
            style_map="br[type='page'] => hr\np[style-name='Title'] => h1:fresh",
            include_embedded_style_map=False,
        )
    return str(converted.value).replace("<hr />", PAGE_BREAK)


def _hwpx(archive: zipfile.ZipFile) -> str:
    sections = sorted((int(found[1]), found[0]) for found in map(SECTION.fullmatch, archive.namelist()) if found)
    if not sections:
        raise KeyError(SECTION)
    return PAGE_BREAK.join("".join(_html(ElementTree.fromstring(archive.read(name)))) for _, name in sections)


def _html(element: ElementTree.Element) -> Iterator[str]:
    name = element.tag.rpartition("}")[2]
    if name == "t":
        yield html.escape(element.text or "")
        for inner in element:  # Tabs, line breaks and marks, each followed by more text.
            is_gap = inner.tag.endswith(("tab", "lineBreak", "Space"))
            yield " " * is_gap + html.escape(inner.tail or "")
    elif name not in LEFT_OUT:
        span = element.find("{*}cellSpan")
        spans = "".join(f' {key}="{html.escape(value)}"' for key, value in span.items()) if span is not None else ""
        yield PAGE_BREAK * (element.get("pageBreak") == "1")
        yield f"<{TAGS[name]}{spans.lower()}>" if name in TAGS else ""
        for inner in element:
            yield from _html(inner)
        yield f"</{TAGS[name]}>" if name in TAGS else ""
