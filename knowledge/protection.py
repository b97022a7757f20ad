"""Documents that needed a password: their files stay locked, and their text leaves this PC only once released."""

from contextlib import suppress

from knowledge.base.files import copy_whole, sha256_of
from knowledge.base.wording import problem
from knowledge.library import Document, Library, failure_column

SURVEYED = "surveyed for unlocked copies"
MUPDF_MARK, HEAD_BYTES = b"% Written by MuPDF", 100


def is_unlocked_copy(document: Document) -> bool:
    """Version 0.2.0 had MuPDF rewrite our copy without its password, and kept no note of that."""
    with suppress(FileNotFoundError), document.original.open("rb") as file:
        return MUPDF_MARK in file.read(HEAD_BYTES) and sha256_of(document.original) != document.original.name
    return False


def mark_unlocked_copies(library: Library) -> list[Document]:
    """The first call finds them, and returns them."""
    if library.fact(SURVEYED):
        return []
    found = [document for document in library.all_versions() if is_unlocked_copy(document)]
    for document in found:
        library.update(document, is_protected=True)
    library.set_fact(SURVEYED, "yes")
    return found


def lock_again(document: Document) -> None:
    """From the file that it was added from, if that is still there and unchanged."""
    with suppress(OSError):
        if sha256_of(document.origin) == document.original.name:
            copy_whole(document.origin, document.original)


def strip_for_backup(copy: Library) -> list[Document]:
    """Take the withheld text out; a restore reads it again. Returns those whose file must stay out too."""
    mark_unlocked_copies(copy)
    withheld = [document for document in copy.all_versions() if document.is_withheld]
    unlocked = [document for document in withheld if is_unlocked_copy(document)]
    for document in withheld:
        copy.database.rows("DELETE FROM pages WHERE document = ?", document.id)
        copy.update(document, state="reading", pages_done=0, failure=None)
    for document in unlocked:
        copy.update(document, state="failed", failure=failure_column(problem("original_lost")))
    if withheld:
        copy.database.rows("VACUUM")  # Deleted rows would stay readable in the file.
    return unlocked


def strip_for_sharing(copy: Library) -> None:
    """Other workstations do not learn even the names of withheld documents."""
    if copy.database.rows("DELETE FROM documents WHERE is_protected AND NOT is_released RETURNING id"):
        copy.database.rows("VACUUM")
