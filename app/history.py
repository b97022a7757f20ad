"""Conversations, as the operator saw them."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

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
    """,
    """
    ALTER TABLE messages ADD COLUMN by_button INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE messages ADD COLUMN wanted TEXT;
    ALTER TABLE messages ADD COLUMN remark TEXT;
    CREATE INDEX flagged_messages ON messages (id) WHERE wanted IS NOT NULL
    """,
]
Wanted = Literal["change", "status", "documents", "clarify", "no_change"]


@dataclass(frozen=True)
class Conversation:
    id: str
    title: str


@dataclass(frozen=True)
class Flag:
    """The operator's word that the reply to a line was wrong."""

    wanted: Wanted
    remark: str = ""


class Typed(str):
    """A line of the operator's, with its time."""

    at: datetime | None
    id: int | None = None
    """Only of a line that was kept, and was not a button's."""
    flag: Flag | None = None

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

    def add(self, conversation: str, message: str | Reply, by_button: bool = False) -> None:
        """A string is what the operator typed, or the words of a button. A reply is given its time."""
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
                "INSERT INTO messages (conversation, typed, reply, at, by_button) VALUES (?, ?, ?, ?, ?)",
                [*row, at.isoformat(" "), by_button],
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
        statement = "SELECT * FROM messages WHERE conversation = ? ORDER BY id DESC LIMIT ?"
        rows = self._database.rows(statement, conversation, last)
        return [_message(row) for row in reversed(rows)]

    def id_of_last(self, conversation: str, text: str) -> int | None:
        """None unless this is the last line that was kept."""
        statement = "SELECT id, typed FROM messages WHERE conversation = ? AND reply IS NULL ORDER BY id DESC LIMIT 1"
        rows = self._database.rows(statement, conversation)
        return next((row["id"] for row in rows if row["typed"] == text.strip()), None)

    def set_flag(self, line: Typed, flag: Flag | None) -> None:
        values = (flag.wanted, flag.remark.rstrip("\0")) if flag else (None, None)
        self._database.rows("UPDATE messages SET wanted = ?, remark = ? WHERE id = ?", *values, line.id)

    def flagged(self) -> list[int]:
        """The ids of the lines, the oldest first."""
        return [
            row["id"] for row in self._database.rows("SELECT id FROM messages WHERE wanted IS NOT NULL ORDER BY id")
        ]

    def lead_up(self, line_id: int, earlier: int) -> list[tuple[Typed, list[Reply]]]:
        """A line after so many earlier ones, each with all that was replied before the next."""
        statement = """
            WITH own AS NOT MATERIALIZED (
                SELECT * FROM messages WHERE conversation = (SELECT conversation FROM messages WHERE id = ?1)
            )
            SELECT * FROM own WHERE id BETWEEN (
                SELECT min(id) FROM (SELECT id FROM own WHERE reply IS NULL AND id <= ?1 ORDER BY id DESC LIMIT ?2 + 1)
            ) AND coalesce(
                (SELECT min(id) - 1 FROM own WHERE reply IS NULL AND id > ?1), (SELECT max(id) FROM own)
            ) ORDER BY id"""
        turns: list[tuple[Typed, list[Reply]]] = []
        for message in map(_message, self._database.rows(statement, line_id, earlier)):
            if isinstance(message, Typed):
                turns.append((message, []))
            else:
                turns[-1][1].append(message)
        return turns

    def rename(self, conversation: str, title: str) -> None:
        if title.strip():
            self._database.rows("UPDATE conversations SET title = ? WHERE id = ?", _as_title(title), conversation)

    def delete(self, conversation: str) -> None:
        """Its flags go with it. The audit record is not touched."""
        self._database.rows("DELETE FROM conversations WHERE id = ?", conversation)

    def export(self, conversation: str, path: Path) -> None:
        parts = []
        for message in settled(self.messages(conversation)):
            at = getattr(message, "at", None)
            text = f"> {message}" if isinstance(message, str) else message.text
            parts.append(f"[{at:%Y-%m-%d %H:%M}]\n{text}" if at else text)
        with replacing(path) as scratch:
            scratch.write_text("\n\n".join(parts) + "\n", encoding="utf-8-sig")


def _message(row: sqlite3.Row) -> Typed | Reply:
    at = None
    with suppress(ValueError, TypeError):  # A damaged time must not hide what was said.
        at = datetime.fromisoformat(row["at"])
        at = at if at.tzinfo else at.replace(tzinfo=UTC).astimezone()  # Version 0.2 left it to SQLite.
    if row["reply"]:
        return Reply.model_validate_json(row["reply"]).model_copy(update={"at": at})
    line = Typed(row["typed"], at)
    line.id = None if row["by_button"] else row["id"]
    line.flag = Flag(row["wanted"], row["remark"]) if row["wanted"] else None
    return line


def _title_orphans(connection: sqlite3.Connection) -> None:
    """Messages that were salvaged without their conversation are listed under the first line that was typed."""
    statement = """
        INSERT OR IGNORE INTO conversations
        SELECT conversation, substr(coalesce(typed, at), 1, ?) FROM messages ORDER BY typed IS NULL, id"""
    connection.execute(statement, [LONGEST_TITLE])


def _as_title(text: str) -> str:
    return " ".join(text.split())[:LONGEST_TITLE]
