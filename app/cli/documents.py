"""`shiftmate ingest`, `search` and `library`."""

import os
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, closing
from pathlib import Path

from pydantic import BaseModel, Field

from app.cli.console import ProgressLine, printable, read_secret, serve_json, tell
from app.documents import Documents, open_documents, open_library
from app.home import Home
from app.models.store import ModelStore
from ingest.jobs import Added
from ingest.watching import trouble_with
from knowledge.base.wording import Joined, Phrase, UserError, problem
from knowledge.library import SITE_DOCUMENTS, Document, checked_source
from knowledge.status import status_of
lazy from app.cli.systems import connections

LONGEST_QUESTION = 1000  # characters


class SearchLine(BaseModel):
    text: str = Field(max_length=LONGEST_QUESTION)
    source: str | None = None


def _opened() -> AbstractContextManager[Documents]:
    progress = ProgressLine()
    return open_documents(Home(), ModelStore(), progress.download, progress.show)


def ingest(options: Namespace) -> int:
    with _opened() as documents:
        source = options.source and checked_source(options.source)
        return _see_through(documents, documents.jobs.add(options.paths, source, options.replace).result())


def _see_through(documents: Documents, added: Added) -> int:
    """Wait for these files, and say what became of each."""
    progress, failures = ProgressLine(), 0
    documents.jobs.on_progress = lambda document: progress.show(Joined([document.title, status_of(document)], ": "))
    documents.jobs.wait()
    for path, entry in added.items():
        try:
            if isinstance(entry, UserError):
                raise entry
            document = _unlocked(documents, documents.library.document(entry.id))
        except UserError as error:
            failures += 1
            tell(Joined([path, Phrase("ingest.failed", cause=error)], ": "))
            continue
        failures += document.state != "ready"
        is_open_question = document.namesake and not document.replaces
        known_as = Phrase("terminal.known_as", title=document.title) if document.title != path.name else None
        notes = [status_of(document), known_as, Phrase("terminal.how_to_replace") if is_open_question else None]
        tell(Joined([path, Joined(notes, "; ")], ": "))
    return 1 if failures else 0


def _unlocked(documents: Documents, document: Document) -> Document:
    if document.state == "locked":
        prompt = printable(Phrase("window.password_prompt", file=document.title))
        password = os.environ.get("SHIFTMATE_PDF_PASSWORD") or (read_secret(prompt) if sys.stdin.isatty() else "")
        if not password:
            raise problem("give_password")
        documents.jobs.unlock(document, password).result()
        documents.jobs.wait()
    return documents.library.document(document.id)


def search(options: Namespace) -> int:
    with _opened() as documents:

        def answer(line: SearchLine) -> dict[str, object]:
            pages = documents.search.pages(line.text, line.source or options.source)
            return {"pages": [{"file": page.name, "page": page.number} for page in pages]}

        documents.wait_for_manual("ready")
        if options.json:
            serve_json(SearchLine, answer, lambda error: {"pages": []})
            return 0
        for question in [" ".join(options.words)] if options.words else sys.stdin:
            for page in documents.search.pages(question[:LONGEST_QUESTION], options.source):
                print(printable(Phrase("reply.source", file=page.title, page=page.number)), flush=True)
    return 0


def show(options: Namespace) -> int:
    """Works while the window is open."""
    home = Home()
    with closing(open_library(home)) as library:
        for document in library.documents():
            print(printable(Joined([document.title, document.source, status_of(document)], "\t")))
    for folder, source in home.settings.watched.items():
        print(printable(Joined([Phrase("terminal.watching", path=folder, source=source), trouble_with(folder)], ": ")))
    if shared := home.settings.shared:
        print(printable(Phrase(f"terminal.shared_{shared.role}", path=shared.folder)))
    return 0


def page(options: Namespace) -> int:
    with closing(open_library(Home())) as library:
        document = library.titled(options.title)
        for stored in library.pages.of(document.id, options.number):
            unread = stored.page.unread
            print(printable(Phrase(f"unread.{unread}", pages=options.number) if unread else stored.page.text))
            return 0
    raise problem("no_such_page", count=document.page_count)


def remove(options: Namespace) -> int:
    with _opened() as documents:
        for document in [documents.library.titled(title) for title in options.titles]:
            documents.jobs.remove(document).result()
    return 0


def release(options: Namespace) -> int:
    """Withholding needs no PIN, since it only tightens."""
    if options.is_released:
        connections().authorise()
    with _opened() as documents:
        document = documents.library.titled(options.title)
        (documents.jobs.release if options.is_released else documents.jobs.withhold)(document).result()
        print(printable(Joined([document.title, status_of(documents.library.document(document.id))], ": ")))
    return 0


def watch(options: Namespace) -> int:
    home, folder = Home(), Path(options.folder).resolve()
    if not folder.is_dir():
        raise problem("no_such_folder", path=folder)
    home.update(watched=home.settings.watched | {folder: checked_source(options.source or SITE_DOCUMENTS)})
    try:
        with _opened() as documents:
            return _see_through(documents, documents.look_around())
    except UserError as error:
        if error.phrase.key != "error.already_running":  # Then the open window takes the folder in.
            raise
    return 0


def unwatch(options: Namespace) -> int:
    home, folder = Home(), Path(options.folder).resolve()
    if folder not in home.settings.watched:
        raise problem("not_watched", path=folder)
    home.update(watched={other: source for other, source in home.settings.watched.items() if other != folder})
    return 0


def share(options: Namespace) -> int:
    home = Home()
    before = home.settings
    if options.role and "://" not in options.qdrant:
        options.qdrant = str(Path(options.qdrant).resolve())
    with home.exclusive():
        shared = options.role and {"role": options.role, "folder": options.folder.resolve()}
        home.update(shared=shared, qdrant=options.qdrant if shared else "")
    try:
        with _opened() as documents:
            documents.look_around()
            documents.search.pages("?")
    except UserError:
        home.update(shared=before.shared, qdrant=before.qdrant)  # Only what works is kept.
        raise
    return show(options)
