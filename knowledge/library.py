"""The truth about documents: their originals, and where each stands."""

import json
import os
import shutil
import unicodedata
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal

from knowledge.base.database import Database
from knowledge.base.files import replacing, sha256_of
from knowledge.base.visible import without_invisible
from knowledge.base.wording import Bilingual, UserError, problem, say
from knowledge.mending import mend_library, mend_readers_copy
from knowledge.page_store import PageStore
from knowledge.pages import Unread

SITE_DOCUMENTS = "site"
MANUAL = "Shiftmate"
"""As a source to limit a question to: the manual in the question's language."""
LONGEST_SOURCE = 60
MANUAL_SOURCES = {"en": "manual-en", "ko": "manual-ko"}
State = Literal["reading", "refining", "embedding", "ready", "locked", "failed"]
UNFINISHED: tuple[State, ...] = ("reading", "refining", "embedding")
Standing = Literal["current", "held", "retired"]
"""Only current documents are searched. A held one may turn out a revision; a retired one serves old citations."""

# Ids are never used twice, so a stale index entry or an old citation cannot point at another text.
MIGRATIONS = [
    """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    INSERT INTO facts VALUES ('id', lower(hex(randomblob(8))));
    CREATE TABLE documents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sha256 TEXT NOT NULL UNIQUE,
        name TEXT NOT NULL,
        title TEXT NOT NULL,
        source TEXT NOT NULL,
        origin BLOB NOT NULL,
        standing TEXT NOT NULL DEFAULT 'current',
        namesake INTEGER REFERENCES documents ON DELETE SET NULL,
        replaces INTEGER NOT NULL DEFAULT 0,
        state TEXT NOT NULL DEFAULT 'reading',
        pages_done INTEGER NOT NULL DEFAULT 0,
        page_count INTEGER NOT NULL DEFAULT 0,
        failure TEXT,
        added_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );
    CREATE INDEX documents_by_name ON documents (name);
    CREATE INDEX documents_by_state ON documents (state);
    CREATE TABLE pages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        number INTEGER NOT NULL,
        unread TEXT NOT NULL,
        terms BLOB NOT NULL,
        body TEXT NOT NULL,
        UNIQUE (document, number)
    );
    CREATE INDEX unread_pages ON pages (document, number, unread) WHERE unread != '';
    CREATE TABLE vectors (
        page INTEGER NOT NULL REFERENCES pages ON DELETE CASCADE,
        passage INTEGER NOT NULL,
        digest TEXT NOT NULL,
        vector BLOB NOT NULL,
        PRIMARY KEY (page, passage)
    );
    CREATE INDEX vectors_by_digest ON vectors (digest);
    CREATE TABLE watched_files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL)
    """,
    """
    ALTER TABLE documents ADD is_protected INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE documents ADD is_released INTEGER NOT NULL DEFAULT 0;
    UPDATE documents SET is_protected = 1 WHERE state = 'locked'
    """,
]
SELECT_DOCUMENTS = """
    SELECT *,
        (SELECT json_group_object(number, unread) FROM pages WHERE document = documents.id AND unread != '')
        AS unread
    FROM documents"""


@dataclass(frozen=True)
class Document:
    id: int
    name: str
    title: str
    """The name, numbered if another document has it too."""
    source: str
    origin: Path
    standing: Standing
    namesake: int | None
    """An earlier document of this name, which this one replaces or might."""
    replaces: bool
    state: State
    pages_done: int
    """In the present state."""
    page_count: int
    unread_pages: dict[int, Unread]
    failure: Bilingual | None
    original: Path
    is_protected: bool = False
    """Its file needs a password."""
    is_released: bool = False

    @property
    def is_withheld(self) -> bool:
        """Its text stays out of backups and away from other workstations."""
        return self.is_protected and not self.is_released

    @property
    def is_manual(self) -> bool:
        return self.source in MANUAL_SOURCES.values()

    @property
    def lacks_text(self) -> bool:
        return self.state in ("locked", "failed") or bool(set(self.unread_pages.values()) - {"blank"})

    @property
    def is_searched(self) -> bool:
        return self.standing == "current"


def checked_source(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= LONGEST_SOURCE or name in (MANUAL, *MANUAL_SOURCES.values()) or not name.isprintable():
        raise problem("bad_source", limit=LONGEST_SOURCE)
    return name


def _typable(name: str) -> str:
    return unicodedata.normalize("NFC", without_invisible(name))


def failure_column(error: UserError) -> str:
    return json.dumps([say(error, "en"), say(error, "ko")])


class Library:
    def __init__(self, path: Path, originals: Path, is_readers_copy: bool = False) -> None:
        self.originals = originals
        mend = mend_readers_copy if is_readers_copy else partial(mend_library, originals)
        self.database = Database(path, MIGRATIONS, mend)
        self.pages = PageStore(self.database)

    def close(self) -> None:
        self.database.close()

    def fact(self, name: str) -> str:
        return next((row[0] for row in self.database.rows("SELECT value FROM facts WHERE name = ?", name)), "")

    def set_fact(self, name: str, value: str) -> None:
        self.database.rows("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)

    def add(self, path: Path, source: str | None, replaces: bool = False) -> Document:
        """Keep a private copy of a file. Content that is here already stays as it is, apart from following a rename."""
        digest = sha256_of(path)
        original = self.originals / digest
        if not original.exists() or original.stat().st_size != path.stat().st_size:  # Cut short, or left unlocked.
            with replacing(original) as copy:
                shutil.copyfile(path, copy)
                if sha256_of(copy) != digest:
                    raise problem("file_changing")
        name, origin = _typable(path.name.encode(errors="replace").decode()), path.absolute()
        with self.database.transaction():
            known = next(iter(self._documents("WHERE sha256 = ?", digest)), None)
            if known and known.state != "failed" and known.standing != "retired":
                # A name with another suffix would have the file read as another format.
                has_moved = not known.origin.exists() and known.origin.suffix.lower() == origin.suffix.lower()
                if has_moved and name != known.name:
                    self.update(known, name=name, title=self._free_title(name), namesake=None, replaces=False)
                    if known.state != "locked":  # Its name is among its keywords.
                        self.update(known, state="reading", pages_done=0)
                self.update(
                    known, source=source or known.source, origin=os.fsencode(origin if has_moved else known.origin)
                )
                return self.document(known.id)
            namesakes = self._documents("WHERE name = ? AND standing != 'retired' AND state != 'failed'", name)
            namesake = max(namesakes, key=lambda other: (other.origin == origin, other.id), default=None)
            values = {
                "sha256": digest,
                "name": name,
                "title": self._free_title(name),
                "source": source or (namesake.source if namesake else known.source if known else SITE_DOCUMENTS),
                "origin": os.fsencode(origin),
                "standing": "held" if namesake and (replaces or namesake.origin == origin) else "current",
                "namesake": namesake and namesake.id,
                "replaces": bool(namesake and replaces),
                "state": "reading",
                "pages_done": 0,
                "failure": None,
            }
            if known:
                self.update(known, **values)
            else:
                statement = f"INSERT INTO documents ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
                self.database.rows(statement, *values.values())
        return self._documents("WHERE sha256 = ?", digest)[0]

    def update(self, document: Document, **columns: object) -> None:
        assignments = ", ".join(f"{column} = ?" for column in columns)
        self.database.rows(f"UPDATE documents SET {assignments} WHERE id = ?", *columns.values(), document.id)
        if "standing" in columns:
            self.pages.recount()

    def replace(self, old: Document, new: Document) -> None:
        with self.database.transaction():
            self.update(old, standing="retired")
            self.update(new, standing="current", title=old.title, namesake=old.id, replaces=True)

    def fail(self, document: Document, error: UserError) -> None:
        with self.database.transaction():
            self.database.rows("DELETE FROM pages WHERE document = ?", document.id)
            self.update(document, state="failed", pages_done=0, page_count=0, failure=failure_column(error))
            self.pages.recount()

    def remove(self, document: Document) -> None:
        self.database.rows("DELETE FROM documents WHERE id = ?", document.id)
        self.pages.recount()
        document.original.unlink(missing_ok=True)

    def documents(self) -> list[Document]:
        return self._documents("WHERE standing != 'retired' ORDER BY id")

    def all_versions(self) -> list[Document]:
        return self._documents("ORDER BY id")

    def withheld_ids(self) -> set[int]:
        return {row[0] for row in self.database.rows("SELECT id FROM documents WHERE is_protected AND NOT is_released")}

    def document(self, document_id: int) -> Document:
        for document in self._documents("WHERE id = ?", document_id):
            return document
        raise problem("document_gone")

    def titled(self, title: str) -> Document:
        clause = "WHERE standing != 'retired' ORDER BY state = 'failed'"
        for document in self._documents(clause):
            if _typable(document.title) == _typable(title):
                return document
        raise problem("no_such_document", title=title)

    def revisions_before(self, document: Document) -> list[Document]:
        """Newest first."""
        found: list[Document] = []
        while document.replaces and document.namesake and document.namesake not in [d.id for d in found]:
            document = self.document(document.namesake)
            if document.standing != "retired":
                break
            found.append(document)
        return found

    def sources(self) -> list[str]:
        """Those of the site's own documents."""
        rows = self.database.rows(
            "SELECT DISTINCT source FROM documents WHERE standing = 'current' AND state != 'failed'"
        )
        return sorted({row[0] for row in rows} - set(MANUAL_SOURCES.values()))

    def next_unfinished(self) -> Document | None:
        """Every document is made searchable by keyword before any is refined or embedded."""
        for state in UNFINISHED:
            for document in self._documents("WHERE state = ? AND standing != 'retired' ORDER BY id LIMIT 1", state):
                return document
        return None

    def do_again(self, state: State, only_without_ocr: bool = False) -> None:
        """Take every document that has come further back to the start of this state."""
        later = json.dumps([*UNFINISHED[UNFINISHED.index(state) :], "ready"])
        self.database.rows(
            """UPDATE documents SET state = ?, pages_done = 0 WHERE state IN (SELECT value FROM json_each(?))
               AND (NOT ? OR id IN (SELECT document FROM pages WHERE unread != '' AND unread = 'no_ocr'))""",
            *(state, later, only_without_ocr),
        )

    @property
    def is_damaged(self) -> bool:
        """It has been salvaged, and the reading and the index have yet to catch up."""
        return bool(self.fact("damaged"))

    def queue_what_was_lost(self) -> None:
        """Embedding again is quick for the passages whose vectors survived."""
        self.do_again("embedding")
        self.database.rows(
            """UPDATE documents SET state = 'reading', pages_done = 0 WHERE state NOT IN ('locked', 'failed')
               AND page_count != (SELECT count(*) FROM pages WHERE document = documents.id)"""
        )
        self.pages.recount()

    def _free_title(self, name: str) -> str:
        statement = "SELECT title FROM documents WHERE name = ? AND standing != 'retired' AND state != 'failed'"
        taken = {row[0] for row in self.database.rows(statement, name)}
        return next(title for n in count(1) if (title := name if n == 1 else f"{name} ({n})") not in taken)

    def _documents(self, clause: str, *values: object) -> list[Document]:
        plain = ("id", "name", "title", "source", "standing", "namesake", "state", "pages_done", "page_count")
        return [
            Document(
                **{column: row[column] for column in plain},
                origin=Path(os.fsdecode(row["origin"])),
                replaces=bool(row["replaces"]),
                is_protected=bool(row["is_protected"]),
                is_released=bool(row["is_released"]),
                unread_pages={int(number): why for number, why in json.loads(row["unread"]).items()},
                failure=row["failure"] and Bilingual(*json.loads(row["failure"])),
                original=self.originals / row["sha256"],
            )
            for row in self.database.rows(f"{SELECT_DOCUMENTS} {clause}", *values)
        ]
