"""Conversations, as the operator saw them."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from app.agent.reply import Reply
from app.agent.settling import settled
from knowledge.base.database import Database
from knowledge.base.files import replacing

LONGEST_TITLE = 80
MIGRATIONS = [
    """
    CREATE TABLE conversations (id TEXT PRIMARY KEY, title TEXT NOT NULL);
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY,
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
        at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        typed TEXT,
        reply TEXT,
        CHECK ((typed IS NULL) != (reply IS NULL))
    );
    CREATE INDEX messages_by_conversation ON messages (conversation, id)
    """
]


@dataclass(frozen=True)
class Conversation:
    id: str
    title: str


class Typed(str):
    """A line of the operator's, with its time."""

    at: datetime | None

    def __new__(cls, text: str, at: datetime | None) -> Self:
        typed = super().__new__(cls, text)
        typed.at = at
        return typed


class History:
    def __init__(self, folder: Path, site_time: Callable[[], datetime] = lambda: datetime.now().astimezone()) -> None:
        self._site_time = site_time
        self._database = Database(folder / "history.db", MIGRATIONS, _title_orphans)

    def close(self) -> None:
        self._database.close()

    def add(self, conversation: str, message: str | Reply) -> None:
        """A string is what the operator typed. A reply is given its time."""
        at = self._site_time()
        if isinstance(message, str):  # Zeroes at the end of a text would be taken for damage.
            title, row = message, [conversation, message.rstrip("\0"), None]
        else:
            message.at = at
            title, row = (
                message.message,
                [conversation, None, message.model_dump_json(exclude={"text", "at", "picture"})],
            )

        def insert(connection: sqlite3.Connection) -> None:
            connection.execute("INSERT OR IGNORE INTO conversations VALUES (?, ?)", [conversation, _as_title(title)])
            connection.execute(
                "INSERT INTO messages (conversation, typed, reply, at) VALUES (?, ?, ?, ?)", [*row, at.isoformat(" ")]
            )

        self._database.atomically(insert)

    def conversations(self, words: str = "") -> list[Conversation]:
        """The most recently used first. With words, those that hold them in their title or in what was said."""
        statement = """
            SELECT id, title FROM conversations WHERE instr(lower(title), lower(?1)) OR EXISTS (
                SELECT 1 FROM messages WHERE conversation = conversations.id
                AND instr(lower(coalesce(
                    typed, json_extract(reply, '$.message', '$.summary', '$.citations[0].quote')
                )), lower(?1))
            ) ORDER BY (SELECT max(id) FROM messages WHERE conversation = conversations.id) DESC"""
        return [Conversation(*row) for row in self._database.rows(statement, words)]

    def messages(self, conversation: str, last: int = -1) -> list[str | Reply]:
        statement = "SELECT typed, reply, at FROM messages WHERE conversation = ? ORDER BY id DESC LIMIT ?"
        rows = self._database.rows(statement, conversation, last)
        return [_message(*row) for row in reversed(rows)]

    def rename(self, conversation: str, title: str) -> None:
        if title.strip():
            self._database.rows("UPDATE conversations SET title = ? WHERE id = ?", _as_title(title), conversation)

    def delete(self, conversation: str) -> None:
        """The audit record is not touched."""

        def delete(connection: sqlite3.Connection) -> None:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("DELETE FROM conversations WHERE id = ?", [conversation])

        self._database.atomically(delete)

    def export(self, conversation: str, path: Path) -> None:
        parts = []
        for message in settled(self.messages(conversation)):
            at = getattr(message, "at", None)
            text = f"> {message}" if isinstance(message, str) else message.text
            parts.append(f"[{at:%Y-%m-%d %H:%M}]\n{text}" if at else text)
        with replacing(path) as scratch:
            scratch.write_text("\n\n".join(parts) + "\n", encoding="utf-8-sig")


def _message(typed: str, reply: str | None, stamp: str) -> str | Reply:
    at = None
    with suppress(ValueError, TypeError):  # A damaged time must not hide what was said.
        at = datetime.fromisoformat(stamp)
        at = at if at.tzinfo else at.replace(tzinfo=UTC).astimezone()  # Version 0.2 left it to SQLite.
    return Reply.model_validate_json(reply).model_copy(update={"at": at}) if reply else Typed(typed, at)


def _title_orphans(connection: sqlite3.Connection) -> None:
    """Messages that were salvaged without their conversation are listed under the first line that was typed."""
    statement = """
        INSERT OR IGNORE INTO conversations
        SELECT conversation, substr(coalesce(typed, at), 1, ?) FROM messages ORDER BY typed IS NULL, id"""
    connection.execute(statement, [LONGEST_TITLE])


def _as_title(text: str) -> str:
    return " ".join(text.split())[:LONGEST_TITLE]
