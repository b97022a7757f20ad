"""How fast PDFs become searchable, and how search and memory hold up at 20,000 pages.

.venv/bin/python -m tests.benchmarks.library FOLDER...      each with PDFs and a questions.jsonl

The large library repeats the folders' real pages. Its vectors are random: they cost the same to hold and to search.
"""

import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from app.assistant import Options, open_assistant
from app.documents import open_documents, open_library
from app.home import Home
from app.models.store import ModelStore
from tests.support import quietly
from tools.builtin import builtin_tools
from tools.ranking import Ranker

LARGE = 20_000


def time_to_keywords(home, files):
    with open_assistant(home, ModelStore(), Options(), quietly) as assistant:
        documents = assistant.documents
        documents.jobs.wait()
        start = time.perf_counter()
        documents.jobs.add(files).result()
        documents.jobs.wait(until=lambda: all(d.state != "reading" for d in documents.library.documents()))
        seconds = time.perf_counter() - start
        return sum(d.page_count for d in documents.library.documents() if not d.is_manual) / seconds


def enlarge(home):
    chance = np.random.default_rng(0)
    with closing(open_library(home)) as library:
        real = [document for document in library.documents() if not document.is_manual]
        pages = [stored.page for d in real for stored in library.pages.of(d.id, 1, d.page_count)]
        for document in real:
            library.remove(document)
        for copy in range(-(-LARGE // len(pages))):
            (path := home.folder / f"copy{copy}.txt").write_text(str(copy))
            document = library.add(path, None)
            renumbered = [page.model_copy(update={"number": n}) for n, page in enumerate(pages, 1)]
            with library.database.transaction() as connection:
                for stored in library.pages.put(document.id, renumbered):
                    vectors = chance.normal(0, 384**-0.5, (len(stored.page.passages), 384)).astype("<f2")
                    rows = [(stored.id, n, f"{stored.id} {n}", vector.tobytes()) for n, vector in enumerate(vectors)]
                    connection.executemany("INSERT INTO vectors VALUES (?, ?, ?, ?)", rows)
            library.update(document, state="ready", page_count=len(pages))
    start = time.perf_counter()
    with open_documents(home, ModelStore(), quietly) as documents:
        return sum(d.page_count for d in documents.library.documents()), time.perf_counter() - start


def search_large(home, questions):
    """Everything that the app loads, but for the chat model."""
    import app.ui.launch  # noqa: F401 (Qt counts towards the memory)

    store, start = ModelStore(), time.perf_counter()
    with open_documents(home, store, quietly) as documents:
        ranker = Ranker(builtin_tools().values(), documents.embedder, store.folder)  # noqa: F841 (it counts too)
        figures, search = {"start_s": time.perf_counter() - start}, documents.search
        for name, step, count in (("first_stage", search.first_stage, None), ("reranked", search.find, 20)):
            times = []
            for question in questions[:count]:
                start = time.perf_counter()
                step(question, None)
                times.append((time.perf_counter() - start) * 1000)
            figures |= {f"{name}_ms": statistics.median(times), f"{name}_p95_ms": np.percentile(times, 95)}
        return figures | {"memory_mb": psutil.Process().memory_info().rss / 1e6}


def main(*folders):
    files = [path for folder in folders for path in sorted(Path(folder).glob("*.pdf"))]
    lines = [line for f in folders for line in Path(f, "questions.jsonl").read_text(encoding="utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        home.update(model="starter")
        figures = {"keyword_pages_a_second": time_to_keywords(home, files)}
        figures["pages"], figures["rebuild_s"] = enlarge(home)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            figures |= fresh.submit(search_large, home, [json.loads(line)["question"] for line in lines]).result()
    print(json.dumps({name: round(float(value), 1) for name, value in figures.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
