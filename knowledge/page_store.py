"""The library's pages, and the vectors of their passages."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from knowledge.base.database import Database
from knowledge.base.files import fingerprint
from knowledge.embedding import Embedder, Vectors
from knowledge.pages import Page
from knowledge.query import Rarity
from knowledge.terms import Sparse, page_vector

MOST_EMBEDDED = 255  # passages of one page
CONTENTS_WEIGHT = 0.3  # A table of contents names everything and answers nothing.
SELECT = """
    SELECT pages.id, document, name, title, source, body FROM pages JOIN documents ON documents.id = document"""
AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class StoredPage:
    id: int
    document: int
    name: str
    title: str
    source: str
    page: Page

    @property
    def number(self) -> int:
        return self.page.number

    @property
    def subject(self) -> str:
        """What the page is about without saying so."""
        return f"{Path(self.name).stem} {self.page.running} {self.page.outline.section}"

    @cached_property
    def keywords(self) -> Sparse:
        vector = page_vector(f"{self.subject} {self.page.text}") if self.page.blocks else {}
        return {term: weight * CONTENTS_WEIGHT for term, weight in vector.items()} if self.page.is_contents else vector


class PageStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._rarity: Rarity | None = None

    def put(self, document: int, pages: Iterable[Page]) -> list[StoredPage]:
        """A page that is read again keeps its id, and its old vectors until it has been embedded again."""
        stored = []
        with self._database.transaction() as connection:
            about = connection.execute("SELECT name, title, source FROM documents WHERE id = ?", [document]).fetchone()
            for page in pages:
                [[page_id]] = connection.execute(
                    """INSERT INTO pages VALUES (NULL, ?, ?, ?, x'', ?) ON CONFLICT (document, number)
                       DO UPDATE SET unread = excluded.unread, body = excluded.body RETURNING id""",
                    [document, page.number, page.unread, page.model_dump_json(exclude_defaults=True)],
                )
                stored.append(StoredPage(page_id, document, *about, page))  # type: ignore[call-arg]
                terms = np.fromiter(stored[-1].keywords, "<u4").tobytes()
                connection.execute("UPDATE pages SET terms = ? WHERE id = ?", [terms, page_id])
            self.recount()
        return stored

    def searched(self, ids: Iterable[int]) -> list[StoredPage]:
        """Those of these that belong to a current document."""
        return self._select(f"WHERE pages.id {AMONG} AND standing = 'current'", json.dumps(list(ids)))

    def of(self, document: int, first: int, count: int = 1) -> list[StoredPage]:
        clause = "WHERE document = ? AND number >= ? AND number < ? ORDER BY number"
        return self._select(clause, document, first, first + count)

    def embed(self, stored: StoredPage, embedder: Embedder) -> None:
        """No text is embedded twice, in whichever revision or document it stands."""
        texts = [passage.in_context for passage in stored.page.passages[:MOST_EMBEDDED]]
        vectors: dict[str, bytes] = {}
        for text in dict.fromkeys(texts):
            known = self._database.rows("SELECT vector FROM vectors WHERE digest = ? LIMIT 1", fingerprint(text))
            vectors[text] = known[0][0] if known else embedder.embed([text]).astype("<f2").tobytes()
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM vectors WHERE page = ?", [stored.id])
            rows = [(stored.id, place, fingerprint(text), vectors[text]) for place, text in enumerate(texts)]
            connection.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?)", rows)

    def vectors(self, pages: Sequence[StoredPage]) -> dict[tuple[int, int], Vectors]:
        """By page id and passage number."""
        statement = f"SELECT page, passage, vector FROM vectors WHERE page {AMONG}"
        rows = self._database.rows(statement, json.dumps([page.id for page in pages]))
        return {(page, passage): np.frombuffer(vector, "<f2").astype(np.float32) for page, passage, vector in rows}

    def forget_vectors(self) -> None:
        self._database.rows("DELETE FROM vectors")

    def indexable_count(self) -> int:
        """How many points a complete index holds: one for each page, one for each embedded passage."""
        statement = """
            SELECT total(1 + (SELECT count(*) FROM vectors WHERE page = pages.id)) FROM pages
            WHERE document IN (SELECT id FROM documents WHERE standing = 'current')"""
        return int(self._database.rows(statement)[0][0])

    def rarity(self) -> Rarity:
        def counted(connection: sqlite3.Connection) -> Rarity:
            if not self._rarity:
                terms = [row[0] for row in connection.execute(statement)]
                self._rarity = Rarity(np.frombuffer(b"".join(terms), "<u4"), len(terms))
            return self._rarity

        statement = "SELECT terms FROM pages WHERE document IN (SELECT id FROM documents WHERE standing = 'current')"
        return self._database.atomically(counted)

    def recount(self) -> None:
        with self._database.transaction():
            self._rarity = None

    def _select(self, clause: str, *values: object) -> list[StoredPage]:
        return [_stored(row) for row in self._database.rows(f"{SELECT} {clause}", *values)]


def _stored(row: sqlite3.Row) -> StoredPage:
    page_id, document, name, title, source, body = row
    return StoredPage(page_id, document, name, title, source, Page.model_validate_json(body))
