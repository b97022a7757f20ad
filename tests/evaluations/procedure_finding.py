"""How well procedures are found and read in invented sites' documents.

.venv/bin/python -m tests.evaluations.procedure_finding SITES.toml

tests/data/procedures.toml shows the format.
"""

import sys
import tempfile
import tomllib
import zipfile
from collections import Counter
from contextlib import closing
from html import escape
from pathlib import Path
from types import SimpleNamespace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from ingest.formats import format_of
from ingest.opening import open_pages
from ingest.reading import page_count, read_thoroughly
from knowledge.base.wording import language_of
from knowledge.library import Library
from knowledge.pages import Outline
from knowledge.procedures.shelf import Shelf
from tools.desk.kept_procedures import Use
from tools.desk.logbook import Logbook
from tools.desk.procedures import Procedures
from tools.shifts import Shifts
from tools.sites.site import Snapshot

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
NUMBERING = "".join(
    f'<w:abstractNum w:abstractNumId="{n}"><w:lvl w:ilvl="0"><w:numFmt w:val="{style}"/></w:lvl></w:abstractNum>'
    f'<w:num w:numId="{n}"><w:abstractNumId w:val="{n}"/></w:num>'
    for n, style in ((1, "bullet"), (2, "decimal"))
)


def write_document(path, text):
    """From Markdown, in the format that the name says."""
    if path.suffix == ".docx":
        body = _word_xml(SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(text)))
        with zipfile.ZipFile(path, "w") as file:
            file.writestr("word/document.xml", f"<w:document {WORD}><w:body>{body}</w:body></w:document>")
            file.writestr("word/numbering.xml", f"<w:numbering {WORD}>{NUMBERING}</w:numbering>")
    elif path.suffix == ".pdf":
        open_pages(write_document(path.with_suffix(".source"), text), "markdown").save(path)
    else:
        path.write_text(text, encoding="utf-8")
    return path


def _word_xml(node, style=""):
    if node.type == "text":
        bold = "<w:rPr><w:b/></w:rPr>" * (node.parent.type == "strong")
        return f'<w:r>{bold}<w:t xml:space="preserve">{escape(node.content)}</w:t></w:r>'
    if node.type == "heading":
        style = f'<w:pStyle w:val="Heading{node.tag[1]}"/>'
    if node.type.endswith("_list"):
        style = f'<w:numPr><w:ilvl w:val="0"/><w:numId w:val="{1 + (node.type == "ordered_list")}"/></w:numPr>'
    inner = "".join(_word_xml(child, style) for child in node.children)
    if node.type == "inline":
        return f"<w:p><w:pPr>{style}</w:pPr>{inner}</w:p>"
    tag = {"table": "tbl", "tr": "tr", "td": "tc", "th": "tc"}.get(node.type)
    return f"<w:{tag}>{inner}</w:{tag}>" if tag else inner


def shelve(library, path):
    """Read as the library's queue reads it, but without an index or vectors."""
    document, kind, outline, pages = library.add(path, None), format_of(path.name), Outline(), []
    for number in range(1, page_count(path, kind) + 1):
        pages.append(read_thoroughly(path, kind, number, outline))
        outline = pages[-1].last_outline
    library.pages.put(document.id, pages)
    library.update(document, state="ready", page_count=len(pages))


def checks_of(site, folder):
    """Each as its kind, the event, whether it holds, and what was found."""
    real_site = SimpleNamespace(id="real", is_practice=False)
    with (
        closing(Library(folder / "library.db", folder / "originals")) as library,
        closing(Logbook(folder, lambda: real_site)) as logbook,
    ):
        for name, text in site["files"].items():
            shelve(library, write_document(folder / name, text))
        procedures = Procedures(Shelf(library), logbook, lambda: real_site, Shifts)
        expectations = dict.fromkeys(site.get("none", []), {}) | site["expect"]  # noqa: RUF024
        uses, language = list(map(Use, expectations)), language_of(site["name"])
        for guidance in procedures.for_uses(uses, Snapshot(name="", cameras=[]), language):
            for check, holds, found in _compared(guidance.procedure, expectations[guidance.use.kind]):
                yield check, guidance.use.kind, holds, found


def _compared(procedure, expected):
    heading = procedure and procedure.heading
    if not expected:
        yield "none where there is none", not procedure, heading
        return
    is_right = bool(heading) and expected["heading"] in heading
    yield "right section", is_right, heading
    yield "no wrong section", is_right or not procedure, heading
    if is_right:
        steps, told = [step.text for step in procedure.steps], [q.text for q in procedure.contacts + procedure.calls]
        yield "steps", len(steps) == expected["steps"], steps
        yield "warnings", len(procedure.warnings) == expected.get("warnings", 0), procedure.warnings
        yield "contacts", all(part in " ".join(told) for part in expected.get("contacts", [])), told
        limits = [
            d.within.total_seconds() / 60 if d.within else "shift" if d.by_end_of_shift else "words"
            for d in procedure.deadlines
        ]
        yield "deadline", limits == ([expected["deadline"]] if "deadline" in expected else []), limits


def sites_in(path):
    return tomllib.loads(path.read_text(encoding="utf-8"))["sites"]


if __name__ == "__main__":
    right, total = Counter(), Counter()
    for site in sites_in(Path(sys.argv[1])):
        with tempfile.TemporaryDirectory() as folder:
            for check, kind, holds, found in checks_of(site, Path(folder)):
                right[check] += holds
                total[check] += 1
                if not holds:
                    print(f"{site['name']}, {kind}, {check}: {found}")
    for check, count in total.items():
        print(f"{check}: {right[check]} of {count}")
