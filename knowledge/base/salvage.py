"""Finding damage in a SQLite file, and copying out what can still be read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

SALVAGED = 0x53414C56
"""The `application_id` of a salvaged file, until its owner has put its rows in order."""
BUSY_TIMEOUT_S = 30
SHORTEST_SPILLING_TEXT = 400  # bytes; a shorter text always lies within one page
FIRST_ROWID, LAST_ROWID = -(2**63), 2**63 - 1
STRIDE_DIVISOR = 256  # Probes into damage lie this fraction of its known width apart.
DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
Row = tuple[Any, ...]


class DamageError(sqlite3.DatabaseError):
    """Damage that SQLite did not raise an error for."""


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, check_same_thread=False)
    connection.row_factory, connection.text_factory = sqlite3.Row, _checked_text
    return connection


def _checked_text(raw: bytes) -> str:
    """The page that holds the end of a long text has no structure by which SQLite could notice damage."""
    if len(raw) > SHORTEST_SPILLING_TEXT and not raw[-1]:
        raise DamageError("a text ends in zeroes")
    try:
        return raw.decode()
    except UnicodeDecodeError as error:
        raise DamageError("a text is garbled") from error


def is_damage(error: sqlite3.Error) -> bool:
    if isinstance(error, DamageError) or str(error) == "unsupported file format":
        return True
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE_CODES


def is_sound(connection: sqlite3.Connection) -> bool:
    """Reads the whole file."""
    try:
        if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            return False
        for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for _ in connection.execute(f'SELECT * FROM "{table}"'):
                pass
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        return False
    return True


def salvage(source: sqlite3.Connection | None, path: Path) -> int:
    """Write every readable row to a new file, and count them. The source is left holding its write lock."""
    with closing(sqlite3.connect(path)) as target:
        with target:
            saved = _copy(source, target) if source else 0
        target.executescript(f"PRAGMA application_id = {SALVAGED}; PRAGMA journal_mode = WAL")
    return saved


def _copy(source: sqlite3.Connection, target: sqlite3.Connection) -> int:
    with suppress(sqlite3.DatabaseError):
        source.execute("PRAGMA writable_schema = ON")  # Without it, SQLite reads nothing of a file that is cut short.
        source.execute("BEGIN IMMEDIATE")
    try:
        schema = source.execute("SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'").fetchall()
        version = source.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.DatabaseError:
        return 0
    if not schema:
        return 0
    target.execute("BEGIN")
    target.execute(f"PRAGMA user_version = {version}")
    for kind, _, definition in schema:
        if kind != "trigger":
            target.execute(definition)
    saved = sum(_copy_table(source, target, name) for kind, name, _ in schema if kind == "table")
    for name, last_id in _readable_rows(source, "sqlite_sequence", "name, seq"):
        target.execute("DELETE FROM sqlite_sequence WHERE name = ?", [name])
        target.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [name, last_id])
    for kind, _, definition in schema:
        if kind == "trigger":
            target.execute(definition)
    return saved


def _copy_table(source: sqlite3.Connection, target: sqlite3.Connection, table: str) -> int:
    names = [f'"{name}"' for (name,) in target.execute("SELECT name FROM pragma_table_info(?)", [table])]
    columns, blanks = ", ".join(names), ", ".join("?" * len(names))
    statement = f'INSERT OR IGNORE INTO "{table}" ({columns}) VALUES ({blanks})'
    return target.executemany(statement, _readable_rows(source, table, columns)).rowcount


def _readable_rows(source: sqlite3.Connection, table: str, columns: str) -> Iterator[Row]:
    """In order. Each row is asked for by itself, so that a damaged page costs only the rows on it."""

    def nearest(comparison: str, rowid: int) -> Row | None:
        order = "DESC" if comparison == "<" else "ASC"
        statement = f'SELECT rowid, {columns} FROM "{table}" WHERE rowid {comparison} ? ORDER BY rowid {order} LIMIT 1'
        row = source.execute(statement, [rowid]).fetchone()
        if row and (row[0] < rowid) != (comparison == "<"):
            raise DamageError("rows are out of order")
        return row and tuple(row)

    def stepped_over(rowid: int, first_unread: int) -> list[Row]:
        found: list[Row] = []
        with suppress(sqlite3.DatabaseError):
            while (row := nearest("<", rowid)) and (rowid := row[0]) >= first_unread:
                found.append(row[1:])
        return found[::-1]

    first_unread = probe = FIRST_ROWID
    while probe < LAST_ROWID:
        try:
            row = nearest(">=", probe)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):  # The table has no rowids, or does not exist.
                yield from _rows_before_damage(source, table, columns)
                return
            probe = max(probe, 0) + 1 + (max(probe, 0) - max(first_unread, 0)) // STRIDE_DIVISOR
            continue
        if probe > first_unread:
            yield from stepped_over(probe, first_unread)
        if not row:
            return
        yield row[1:]
        first_unread = probe = row[0] + 1


def _rows_before_damage(source: sqlite3.Connection, table: str, columns: str) -> Iterator[Row]:
    with suppress(sqlite3.DatabaseError):
        yield from map(tuple, source.execute(f'SELECT {columns} FROM "{table}"'))
