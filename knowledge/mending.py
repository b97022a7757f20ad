"""Putting a salvaged library in order.

Pages can be read again from the originals, but what each original is called and whether it is current cannot.
So a copy of that part of the database is kept beside them.
"""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path

from knowledge.base.database import Database
from knowledge.base.files import replacing

REGISTER = "register.json"
SELECT_FACTS = "SELECT name, value FROM facts WHERE name IN ('id', 'embedder', 'settings')"


def write_register(database: Database, originals: Path) -> None:
    documents = [dict(row) | {"origin": row["origin"].hex()} for row in database.rows("SELECT * FROM documents")]
    facts = {row["name"]: row["value"] for row in database.rows(SELECT_FACTS)}
    with replacing(originals / REGISTER) as scratch:
        scratch.write_text(json.dumps({"facts": facts, "documents": documents}), encoding="utf-8")


def mend_library(originals: Path, connection: sqlite3.Connection) -> None:
    """What is left to do, reading and indexing, is marked by the fact "damaged"."""
    connection.execute("PRAGMA defer_foreign_keys = ON")
    with suppress(FileNotFoundError, ValueError):
        register = json.loads((originals / REGISTER).read_bytes())
        connection.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", register["facts"].items())
        for row in register["documents"]:
            if (originals / row["sha256"]).exists():
                statement = f"INSERT OR IGNORE INTO documents ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
                connection.execute(statement, list((row | {"origin": bytes.fromhex(row["origin"])}).values()))
    for statement in (
        "INSERT OR IGNORE INTO facts VALUES ('id', lower(hex(randomblob(8))))",
        "INSERT OR REPLACE INTO facts VALUES ('damaged', 'yes')",
        "UPDATE documents SET namesake = NULL, replaces = 0 WHERE namesake NOT IN (SELECT id FROM documents)",
        "DELETE FROM pages WHERE document NOT IN (SELECT id FROM documents)",
        "DELETE FROM vectors WHERE page NOT IN (SELECT id FROM pages)",
    ):
        connection.execute(statement)


def mend_readers_copy(connection: sqlite3.Connection) -> None:
    """It is simply fetched again."""
    connection.execute("DELETE FROM facts WHERE name = 'copy of'")
