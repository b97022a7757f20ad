"""Tool search beside graph-tool-call at its defaults, in one run.

.venv/bin/python -m tests.benchmarks.tool_search PEER_PYTHON REQUESTS.jsonl [SPEC...]

PEER_PYTHON has graph-tool-call installed. A line has "spec" (a file beside it), "request" and "operations".
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path


def measure(search, cases):
    times, recall, whole = [], [], []
    for case in cases:
        start = time.perf_counter()
        found = search(case["request"])
        times.append(time.perf_counter() - start)
        recall.append(statistics.fmean(label in found[:5] for label in case["operations"]))
        whole.append(set(case["operations"]) <= set(found[:10]))
    return {
        "recall@5": statistics.fmean(recall),
        "whole@10": statistics.fmean(whole),
        "ms": statistics.median(times) * 1000,
    }


def ours(spec):
    from app.models.catalogue import catalogued
    from app.models.store import ModelStore
    from knowledge.embedding import Embedder
    from tools.imported.openapi import read_api
    from tools.imported.toolbox import Catalogue

    store, model, catalogue = ModelStore(), catalogued("embedder"), Catalogue.of(read_api(spec).operations)
    retrieval = catalogue.retrieval(Embedder(store.fetch(model, print), model.context_tokens), store.folder)
    return lambda text: [catalogue.operations[number].label for number in retrieval.search(text)]


def peers(spec):
    from graph_tool_call import ToolGraph

    (graph := ToolGraph()).ingest_openapi(str(spec))
    return lambda text: [
        f"{tool.metadata['method'].upper()} {tool.metadata['path']}" for tool in graph.retrieve(text, top_k=10)
    ]


def main(peer_python, requests, *specs):
    cases = [json.loads(line) for line in Path(requests).read_text(encoding="utf-8").splitlines()]
    for spec in specs or dict.fromkeys(case["spec"] for case in cases):
        path, own = Path(requests).with_name(spec), [case for case in cases if case["spec"] == spec]
        if not peer_python:
            return print(json.dumps(measure(peers(path), own)))
        theirs = subprocess.run([peer_python, "-P", __file__, "", requests, spec], stdout=subprocess.PIPE).stdout
        for side, figures in (("shiftmate", measure(ours(path), own)), ("graph-tool-call", json.loads(theirs or "{}"))):
            print(spec, side, {name: round(value, 3) for name, value in figures.items()}, flush=True)
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
