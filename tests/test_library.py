"""Revisions, namesakes, watched folders, sharing, and surviving kills."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from app.documents import open_documents
from knowledge.base.wording import UserError
from knowledge.evidence import evidence_for
from tests.conftest import starter_home
from tests.support import add, make_pdf, quietly

TOPICS = ["gearbox oil", "drive belt", "air filter", "limit switch", "coolant pump", "chain guard"]


def manual(path, hours=500, title="Mill handbook", pages=3):
    path.parent.mkdir(exist_ok=True)
    texts = [f"<p>Inspect the {topic} every {hours if n == 1 else 90} hours.</p>" for n, topic in enumerate(TOPICS)]
    make_pdf(path, f"<h1>{title}</h1>{texts[0]}", *texts[1:pages])
    os.utime(path, (time.time() - 60, time.time() - 60 + hours / 1000))
    return path


def belt_quotes(documents):
    citations = evidence_for("how often is the drive belt inspected?", documents.search).citations
    return sorted((citation.title, citation.quote.split()[-2]) for citation in citations if "belt" in citation.quote)


def test_the_same_content_is_kept_once_and_follows_a_rename(documents, tmp_path):
    path = manual(tmp_path / "a.pdf")
    first, copy = add(documents, path, shutil.copy(path, tmp_path / "copy.pdf") and tmp_path / "copy.pdf")
    [renamed] = add(documents, path.rename(tmp_path / "b.pdf"))
    assert first.id == copy.id == renamed.id
    assert belt_quotes(documents) == [("b.pdf", "500")]


def test_a_revision_takes_over_in_one_step_and_only_its_changes_are_embedded(documents, tmp_path, monkeypatch):
    [old] = add(documents, manual(tmp_path / "a.pdf"))
    embedded, seen, embed = [], [], documents.embedder.embed
    monkeypatch.setattr(documents.embedder, "embed", lambda texts: embedded.extend(texts) or embed(texts))
    documents.jobs.on_progress = lambda _: seen.append(belt_quotes(documents))
    add(documents, manual(tmp_path / "a.pdf", 250))
    assert {tuple(quotes) for quotes in seen} == {(("a.pdf", "500"),), (("a.pdf", "250"),)}
    assert [text.split("\n")[-1] for text in embedded if "?" not in text] == ["Inspect the drive belt every 250 hours."]
    assert documents.library.document(old.id).original.exists()
    add(documents, manual(tmp_path / "a.pdf", 500))
    assert belt_quotes(documents) == [("a.pdf", "500")]


@pytest.mark.parametrize(("place", "title"), [("other/a.pdf", "Mill handbook"), ("a.pdf", "Lathe handbook")])
def test_another_file_of_the_same_name_replaces_nothing_unasked(documents, tmp_path, place, title):
    add(documents, manual(tmp_path / "a.pdf"))
    add(documents, manual(tmp_path / place, 250, title))
    assert belt_quotes(documents) == [("a.pdf", "500"), ("a.pdf (2)", "250")]
    add(documents, tmp_path / place, replaces=True)
    assert belt_quotes(documents) == [("a.pdf", "250")]


def test_a_damaged_revision_leaves_the_old_one_answering(documents, tmp_path):
    add(documents, path := manual(tmp_path / "a.pdf"))
    path.write_text("damaged")
    assert add(documents, path, replaces=True)[0].state == "failed"
    assert belt_quotes(documents) == [("a.pdf", "500")]


def test_a_watched_folder_is_followed_and_a_removal_lasts(documents, home, tmp_path):
    def after(change):
        change()
        documents.look_around()
        documents.jobs.wait()
        return belt_quotes(documents)

    folder = tmp_path / "rules"
    manual(folder / "other.pdf", pages=1)
    home.update(watched={folder: "rules"})
    assert after(lambda: manual(folder / "a.pdf")) == [("a.pdf", "500")]
    assert after(lambda: manual(folder / "a.pdf", 250)) == [("a.pdf", "250")]
    assert after(lambda: (folder / "a.pdf").rename(folder / "b.pdf")) == [("b.pdf", "250")]
    assert after(lambda: folder.rename(tmp_path / "unplugged")) == [("b.pdf", "250")]
    assert after(lambda: (tmp_path / "unplugged").rename(folder)) == [("b.pdf", "250")]
    assert after(lambda: documents.jobs.remove(documents.library.titled("b.pdf")).result()) == []
    assert after(lambda: manual(folder / "c.pdf", 120)) == [("c.pdf", "120")]
    assert after((folder / "c.pdf").unlink) == []


def test_a_change_of_embedder_is_announced_and_rebuilt(home, store, tmp_path):
    with open_documents(home, store, quietly) as documents:
        add(documents, manual(tmp_path / "a.pdf"))
        expected = documents.library.pages.indexable_count()
        documents.library.set_fact("embedder", "an earlier one")
    told = []
    with open_documents(home, store, quietly, told.append) as documents:
        documents.jobs.wait()
        assert {phrase.key for phrase in told} == {"ingest.rebuilding"}
        assert (documents.library.pages.indexable_count(), belt_quotes(documents)) == (expected, [("a.pdf", "500")])


def test_one_workstation_publishes_and_another_only_reads(home, store, tmp_path):
    """They take turns, since qdrant-client's local mode stands in for the server and admits one client."""
    reader = starter_home(tmp_path / "reader")
    for workstation, role in ((home, "publish"), (reader, "read")):
        qdrant = os.environ.get("SHIFTMATE_TEST_QDRANT", str(tmp_path / "qdrant"))
        workstation.update(qdrant=qdrant, shared={"role": role, "folder": tmp_path / "shared"})
    for hours in (500, 250):
        with open_documents(home, store, quietly) as documents:
            add(documents, manual(tmp_path / "a.pdf", hours))
        with open_documents(reader, store, quietly) as documents:
            assert belt_quotes(documents) == [("a.pdf", str(hours))]
            assert documents.library.titled("a.pdf").original.read_bytes() == (tmp_path / "a.pdf").read_bytes()
            with pytest.raises(UserError, match="only reads"):
                documents.jobs.add([tmp_path / "a.pdf"])
    reader.update(shared={"role": "publish", "folder": tmp_path / "shared"})
    with pytest.raises(UserError, match="another library"), open_documents(reader, store, quietly):
        pass


def results(documents):
    documents.jobs.wait()
    hits = [hit for topic in TOPICS[:3] for hit in documents.search.find(f"when to check the {topic}", "site").hits]
    return sorted((hit.stored.name, hit.stored.number, hit.passage.text, round(hit.score(), 2)) for hit in hits)


def ingest_and_kill(home, path, delay):
    command = [Path(sys.executable).with_name("shiftmate"), "ingest", path]
    with subprocess.Popen(
        command, env=os.environ | {"SHIFTMATE_HOME": str(home.folder)}, stderr=subprocess.PIPE
    ) as run:
        run.stderr.readline()  # Its first word of progress
        time.sleep(delay)
        run.kill()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHIFTMATE_TEST_SEQUENCES", 2))))
def test_any_history_ends_like_a_fresh_index(home, store, tmp_path, seed):
    chance, files = random.Random(seed), [manual(tmp_path / "files" / "kept.pdf", 1)]
    with open_documents(home, store, quietly) as documents:
        add(documents, *files)
    for number, step in enumerate(["add", *chance.sample(["add", "revise", "revise", "rename", "remove"], 5)], 2):
        path = chance.choice(files[1:]) if files[1:] else None
        if step == "add" or not path:
            files.append(path := manual(tmp_path / "files" / f"file{number}.pdf", number, pages=6))
        elif step == "revise":
            manual(path, number, pages=chance.choice([5, 6]))
        elif step == "rename":
            files[files.index(path)] = path = path.rename(path.with_name(f"renamed{number}.pdf"))
        else:
            files.remove(path)
        if path in files and chance.random() < 0.7:
            ingest_and_kill(home, path, chance.uniform(0, 0.15))
            continue
        with open_documents(home, store, quietly) as documents:
            if path in files:
                documents.jobs.add([path]).result()
            else:
                documents.jobs.wait()
                documents.jobs.remove(documents.library.titled(path.name)).result()
    with open_documents(starter_home(tmp_path / "fresh"), store, quietly) as fresh:
        add(fresh, *files)
        expected = results(fresh)
    with open_documents(home, store, quietly) as documents:
        assert results(documents) == expected != []


@pytest.mark.parametrize("names", [("a.pdf", "b.pdf"), ("b.pdf", "a.pdf")])
def test_of_two_identical_watched_files_either_may_go(documents, home, tmp_path, names):
    folder = manual(tmp_path / "rules" / "other.pdf", pages=1).parent
    shutil.copy2(manual(folder / "a.pdf"), folder / "b.pdf")
    home.update(watched={folder: "rules"})
    documents.look_around()
    for name, left in zip(names, ([(names[1], "500")], []), strict=True):
        (folder / name).unlink()
        documents.look_around()
        documents.jobs.wait()
        assert belt_quotes(documents) == left


def test_a_missing_or_emptied_watched_folder_is_named_and_retires_nothing(documents, home, tmp_path):
    def troubles():
        documents.look_around()
        documents.jobs.wait()
        assert belt_quotes(documents) == [("a.pdf", "500")]
        return {folder.name: trouble.key for folder, trouble in documents.jobs.folder_troubles.items()}

    outer = manual(tmp_path / "rules" / "other.pdf", pages=1).parent
    inner = manual(outer / "drive" / "a.pdf").parent
    home.update(watched={outer: "rules", inner: "rules"})
    assert troubles() == {}
    inner.rename(tmp_path / "unplugged")
    assert troubles() == {"drive": "ingest.folder_missing"}
    (inner / "subfolder").mkdir(parents=True)
    (inner / "Thumbs.db").touch()
    assert troubles() == {"drive": "ingest.folder_empty"}
    (tmp_path / "unplugged" / "a.pdf").rename(inner / "a.pdf")
    assert troubles() == {}
