"""A document that needed a password stays locked, and its text stays on this PC until it is released."""

import os
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pymupdf
import pytest
from qdrant_client import QdrantClient

from app.backup import back_up
from app.connections import Connections
from app.documents import open_documents
from app.restore import restore
from ingest.worker import Worker
from knowledge.base.wording import UserError
from knowledge.evidence import evidence_for
from tests.conftest import starter_home
from tests.support import add, make_pdf, quietly

FACT, WORD, PASSWORD = "The vault heater is set to 19 degrees.", b"vault heater", "열쇠"


def locked_pdf(path, text=FACT):
    return make_pdf(path, text, encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw=PASSWORD)


def unlocked(documents, document):
    documents.jobs.unlock(document, PASSWORD).result()
    documents.jobs.wait()
    return documents.library.document(document.id)


def answers(documents):
    documents.jobs.wait()
    return any(FACT in c.quote for c in evidence_for("what is the vault heater set to?", documents.search).citations)


def gives_away(contents):
    def reads(data):
        if not data.startswith(b"%PDF"):
            return WORD in data or PASSWORD.encode() in data
        with pymupdf.open("pdf", data) as pdf:
            return not pdf.needs_pass and WORD.decode() in pdf[0].get_text()

    return any(map(reads, contents))


def in_backup(home, path):
    lacks = []
    back_up(home, path, lacks.append)
    with zipfile.ZipFile(path) as archive:
        return gives_away(map(archive.read, archive.namelist())), [lack.key for lack in lacks]


def in_folder(folder):
    return gives_away(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def indexed_documents(location):
    with closing(QdrantClient(path=location)) as client:
        [collection] = client.get_collections().collections
        return {point.payload["document"] for point in client.scroll(collection.name, limit=10_000)[0]}


def draws(documents, document):
    try:
        return bool(
            documents.jobs.passwords.call(worker := Worker(), "ingest.drawing:draw_page", document, 1, [], 0, 99)
        )
    except UserError:
        return False
    finally:
        worker.stop()


def test_our_copy_stays_locked_and_a_backup_lacks_its_text(home, store, tmp_path, secrets):
    with open_documents(home, store, quietly) as documents:
        document = unlocked(documents, *add(documents, path := locked_pdf(tmp_path / "vault.pdf")))
        assert (answers(documents), document.original.read_bytes()) == (True, path.read_bytes())
    backup = tmp_path / "backup.zip"
    assert in_backup(home, backup) == (False, [])
    restore(home, backup)
    with open_documents(home, store, quietly) as documents:  # The keyring has the password.
        assert (answers(documents), draws(documents, document)) == (True, True)
    restore(other := starter_home(tmp_path / "other"), backup)
    with open_documents(other, store, quietly) as documents:
        assert (answers(documents), documents.library.titled("vault.pdf").state) == (False, "locked")
        unlocked(documents, document)
        assert (answers(documents), len(secrets)) == (True, 2)
        documents.jobs.remove(document).result()
    assert len(secrets) == 1


def test_without_its_password_it_goes_on_answering(home, store, tmp_path, secrets):
    with open_documents(home, store, quietly) as documents:
        document = unlocked(documents, *add(documents, locked_pdf(tmp_path / "vault.pdf")))
        documents.library.set_fact("settings", "earlier ones")
    secrets.clear()
    with open_documents(home, store, quietly) as documents:
        assert (answers(documents), draws(documents, document)) == (True, False)
        assert documents.library.document(document.id).state == "locked"
        assert unlocked(documents, document).state == "ready"


def test_a_locked_scan_is_read(documents, tmp_path):
    with pymupdf.open(make_pdf(tmp_path / "plain.pdf", f"<h2>{FACT} Check the valve and the pump.</h2>")) as plain:
        picture = plain[0].get_pixmap(dpi=150)
    with pymupdf.open() as scan:
        page = scan.new_page()
        page.insert_image(page.rect, pixmap=picture)
        page.set_rotation(90)
        scan.save(tmp_path / "scan.pdf", deflate=True, encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw=PASSWORD)
    document = unlocked(documents, *add(documents, tmp_path / "scan.pdf"))
    if "no_ocr" in document.unread_pages.values():
        pytest.skip("Tesseract's data is not installed")
    assert "heater" in documents.library.pages.of(document.id, 1)[0].page.text


def test_it_is_published_only_while_it_is_released_by_name(home, store, tmp_path):
    def command(*words, pin=""):
        variables = os.environ | {"SHIFTMATE_HOME": str(home.folder)}
        arguments = [Path(sys.executable).with_name("shiftmate"), "library", *words]
        return subprocess.run(arguments, input=pin, env=variables, capture_output=True, text=True).returncode

    def reach():
        with open_documents(home, store, quietly) as documents:
            assert answers(documents)
        with open_documents(reader, store, quietly) as documents:
            is_listed = "vault.pdf" in [other.title for other in documents.library.documents()]
            is_read = answers(documents)
        return {is_listed, is_read, in_folder(shared), document.id in indexed_documents(qdrant)}

    reader, shared, qdrant = starter_home(tmp_path / "reader"), tmp_path / "shared", str(tmp_path / "qdrant")
    for workstation, role in ((home, "publish"), (reader, "read")):
        workstation.update(qdrant=qdrant, shared={"role": role, "folder": shared})
    Connections(home).set_policy(None, {}, "8642")
    with open_documents(home, store, quietly) as documents:
        document = unlocked(documents, *add(documents, locked_pdf(tmp_path / "vault.pdf")))
    assert (command("release", "vault.pdf", pin="1111"), reach()) == (1, {False})
    assert (command("release", "vault.pdf", pin="8642"), reach()) == (0, {True})
    assert not in_folder(shared / "originals")
    assert (command("withhold", "vault.pdf"), reach()) == (0, {False})


def test_a_new_revision_is_withheld_again(documents, tmp_path):
    old = unlocked(documents, *add(documents, locked_pdf(tmp_path / "vault.pdf")))
    documents.jobs.release(old).result()
    new = unlocked(documents, *add(documents, locked_pdf(tmp_path / "vault.pdf", f"{FACT} Or 20."), replaces=True))
    assert (new.is_searched, new.is_withheld, documents.library.document(old.id).is_searched) == (True, True, False)


@pytest.mark.parametrize("file_is_there", [True, False])
def test_a_copy_that_an_earlier_version_unlocked_is_withheld_and_locked_again(home, store, tmp_path, file_is_there):
    with open_documents(home, store, quietly) as documents:
        document = unlocked(documents, *add(documents, path := locked_pdf(tmp_path / "vault.pdf")))
    with pymupdf.open(path) as pdf:
        pdf.authenticate(PASSWORD)
        pdf.save(document.original, encryption=pymupdf.PDF_ENCRYPT_NONE)
    with closing(sqlite3.connect(home.folder / "library.db")) as connection:
        connection.executescript(
            """ALTER TABLE documents DROP is_protected; ALTER TABLE documents DROP is_released;
               DELETE FROM facts WHERE name LIKE 'surveyed%'; PRAGMA user_version = 1"""
        )
    assert in_backup(home, tmp_path / "backup.zip") == (False, ["setup.unlocked_left_out"])
    path = path if file_is_there else path.rename(tmp_path / "moved.pdf")
    with open_documents(home, store, quietly) as documents:
        document = documents.library.document(document.id)
        assert (answers(documents), draws(documents, document), document.is_withheld) == (True, True, True)
        if not file_is_there:
            with pytest.raises(UserError, match="Add its file again"):
                documents.jobs.release(document).result()
            add(documents, path)
        assert document.original.read_bytes() == path.read_bytes()
    assert in_backup(home, tmp_path / "backup.zip") == (False, [])
