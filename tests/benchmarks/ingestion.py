"""A dropped PDF of 500 pages, beside chunk-and-embed with the same embedder at its library's defaults.

.venv/bin/python -m tests.benchmarks.ingestion FOLDER...      whose PDFs are joined, up to 500 pages
"""

import sys
import tempfile
import time
from pathlib import Path

import llama_cpp
import pymupdf
from qdrant_client import QdrantClient, models

from app.documents import open_documents
from app.home import Home
from app.models.catalogue import catalogued
from app.models.store import ModelStore
from tests.support import quietly

PAGES, CHUNK, OVERLAP = 500, 512, 64


def joined(folders, path):
    with pymupdf.open() as whole:
        for file in (file for folder in folders for file in sorted(Path(folder).glob("*.pdf"))):
            if whole.page_count < PAGES:
                with pymupdf.open(file) as part:
                    whole.insert_pdf(part, to_page=min(part.page_count, PAGES - whole.page_count) - 1)
        whole.save(path)
        print(f"{whole.page_count} pages")
    return path


def ours(pdf, folder):
    with open_documents(Home(folder), ModelStore(), quietly) as documents:
        documents.jobs.wait()
        start, marks = time.perf_counter(), {}

        def note(document):
            marks.setdefault("first pages searchable", time.perf_counter() - start)
            marks.setdefault(f"began {document.state}", time.perf_counter() - start)

        documents.jobs.on_progress = note
        documents.jobs.add([pdf]).result()
        documents.jobs.wait()
    return {
        "first pages searchable": marks["first pages searchable"],
        "all searchable": marks["began refining"],
        "tables read": marks["began embedding"],
        "fully indexed": marks["began ready"],
    }


def usual(pdf):
    llama = llama_cpp.Llama(str(ModelStore().path_of(catalogued("embedder"))), embedding=True, verbose=False)
    (client := QdrantClient(":memory:")).create_collection(
        "chunks", models.VectorParams(size=llama.n_embd(), distance="Cosine")
    )
    start = time.perf_counter()
    texts = [page.get_text() for page in pymupdf.open(pdf)]
    chunks = [text[place : place + CHUNK] for text in texts for place in range(0, len(text.strip()), CHUNK - OVERLAP)]
    client.upload_collection("chunks", llama.embed(chunks), [{"text": chunk} for chunk in chunks])
    return time.perf_counter() - start


def main(*folders):
    with tempfile.TemporaryDirectory() as scratch:
        pdf = joined(folders, Path(scratch, "joined.pdf"))
        marks, baseline = ours(pdf, Path(scratch, "home")), usual(pdf)
    print(f"chunk and embed: {baseline:.1f} s")
    for name, seconds in marks.items():
        print(f"{name}: {seconds:.1f} s, {baseline / seconds:.1f} times")


if __name__ == "__main__":
    main(*sys.argv[1:])
