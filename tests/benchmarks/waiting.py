"""How long an operator waits, beside the usual way on the same weights and threads.

.venv/bin/python -m tests.benchmarks.waiting standard|light FOLDER...      each with PDFs and a questions.jsonl

A question has "question", "answer" (strings, one of which the evidence must hold) and "written" (a model's answer).
The catalogue's model is used if it is here, and otherwise random weights of its shape.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import psutil
import pymupdf

from app.agent.prompts import PROMPTS
from app.agent.reading_budget import affordable
from app.assistant import Options, open_assistant
from app.home import Home
from app.models.catalogue import catalogued
from app.models.chat import Message
from app.models.choice import Running
from app.models.isolated import IsolatedModel
from app.models.local import LocalModel
from app.models.store import ModelStore
from knowledge.base.wording import language_of
from knowledge.evidence import evidence_for
from tests.benchmarks.shapes import shaped_model
from tests.benchmarks.sides import PEERS, Replaying
from tests.support import add, quietly
from tools.builtin import builtin_tools
from tools.declaration import Call, Result
from tools.imported.toolbox import _vectors

TURN = "<|im_end|>\n<|im_start|>assistant\n"
CHUNK, CHARACTERS_A_SECOND = 512, 5
STOCK_SYSTEM = "You assist the operator of a plant with AI safety cameras. Use the tools. The cameras are: {cameras}"


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


class Bench:
    def __init__(self, assistant, profile, path, scratch):
        self.assistant, self.model, self.path, self.scratch = assistant, catalogued(profile), path, scratch
        self.times, self.notes = defaultdict(lambda: defaultdict(list)), {}

    def note(self, what, side, language, seconds):
        for group in ("", f" ({language})") if language else ("",):
            self.times[what + group][side].append(seconds)

    def start_model(self):
        chat = IsolatedModel(partial(Replaying, self.model, self.path, self.scratch), capable=True)
        self.assistant.use_model(Running(self.model, chat))

    def turn(self, text, calls, reply="", is_typed=False):
        """The reply, and when it was finished, had a quote and had the written answer, which comes whole."""
        (self.scratch / "script.json").write_text(json.dumps({"calls": calls, "reply": reply}))
        conversation, words, marks = str(time.time()), text.split(), {}
        for count in range(1, len(words) + 1) if is_typed else ():
            self.assistant.anticipate(conversation, " ".join(words[: count - 1]))
            time.sleep((len(words[count - 1]) + 1) / CHARACTERS_A_SECOND)

        def on_draft(draft):
            for name in ("citations", "summary"):
                if getattr(draft, name):
                    marks.setdefault(name, time.perf_counter() - start)

        start = time.perf_counter()
        on_draft(answer := self.assistant.send(conversation, text, on_draft))
        marks["finished"] = time.perf_counter() - start
        self.assistant.read_ahead.wait()
        return answer, marks

    def ours(self, requests, questions):
        self.start_model()
        self.assistant.read_ahead.wait()
        for case in requests:
            reply, marks = self.turn(case["text"], case["calls"], case["reply"], is_typed=True)
            self.note(case["kind"], "shiftmate", case["lang"], marks["finished"])
            self.notes.setdefault("decided", []).append(
                [case["kind"], reply.decided_by, bool(reply.asks or reply.failed)]
            )
            if case["kind"] == "hard":
                self.note(
                    "hard", "shiftmate, pasted", case["lang"], self.turn(case["text"], case["calls"])[1]["finished"]
                )
        for case in questions:
            search = [{"name": "search_documents", "arguments": {"query": case["question"]}}]
            reply, marks = self.turn(case["question"], search, case["written"], is_typed=True)
            self.note("passage", "shiftmate", case["lang"], marks.get("citations", marks["finished"]))
            for what in ("answer, chunks", "answer, pages") if reply.summary else ():
                self.note(what, "shiftmate", case["lang"], marks["summary"])
            case["is_written"] = bool(reply.summary)
        processes = [psutil.Process(), *psutil.Process().children()]
        self.notes["private_gb"] = [round((m.rss - m.shared) / 1e9, 2) for m in (p.memory_info() for p in processes)]
        hard = [case for case in requests if case["kind"] == "hard"]
        for case in hard[:2]:
            self.assistant.running.chat.close()
            start = time.perf_counter()
            self.start_model()
            loading = time.perf_counter() - start
            self.note("restart", "shiftmate", "", loading + self.turn(case["text"], case["calls"])[1]["finished"])
        self.assistant.running.chat.close()

    def prompts(self, requests, questions):
        """For the peers: the same template and schemas, and a system prompt that names the cameras."""
        with closing(LocalModel(self.model, self.path, self.scratch)) as model:
            tokens = partial(model._llama.tokenize, add_bos=False, special=True)
            tools = [tool.schema for tool in builtin_tools().values() if tool.kind != "conversation" and tool.examples]
            cameras = "; ".join(
                f"{c.id} {c.name} {' '.join(c.aliases)}" for c in self.assistant.site.snapshot().cameras
            )
            system = Message("system", STOCK_SYSTEM.format(cameras=cameras))
            for case in requests:
                calls = [Call(call["name"], call["arguments"]) for call in case["calls"]]
                asked, result = [system, Message("user", case["text"])], json.dumps(case["result"], ensure_ascii=False)
                case["first"] = model.prompt_tokens(asked, tools)
                case["call"] = tokens(model.template.call_format.write(calls).encode())
                case["second"] = (
                    case["first"]
                    + case["call"]
                    + tokens(
                        f"<|im_end|>\n<|im_start|>user\n<tool_response>\n{result}\n</tool_response>{TURN}".encode()
                    )
                )
                case["wording"] = tokens(case["reply"].encode())
            for case in questions:
                case["wording"] = tokens(case["written"].encode())
                for kind in ("chunks", "pages"):
                    asked = Message("user", "\n\n".join([*case[kind], case["question"]]))
                    case[f"{kind} prompt"] = model.prompt_tokens(
                        [Message("system", PROMPTS["answer_system"]), asked], []
                    )

    def peer(self, name, requests, questions, most_pages):
        """A peer is not charged for finding its chunks or pages, nor for the live values that a condition needs."""
        start = time.perf_counter()
        with PEERS[name](self.path) as write:
            first = next(case for case in requests if case["kind"] == "hard")
            write(first["first"], len(first["call"]) + 1)
            self.note("restart", name, "", time.perf_counter() - start)
            for case in requests:
                seconds = write(case["first"], len(case["call"]) + 1)
                if case["kind"] == "hard" or case["calls"][0]["name"].startswith(("get_", "count_")):
                    write(case["first"] + case["call"], 1)  # As if it had written this.
                    seconds += write(case["second"], len(case["wording"]) + 1)
                self.note(case["kind"], name, case["lang"], seconds)
            written = [case for case in questions if case["is_written"]]
            for kind, case in [
                *(("chunks", c) for c in questions),
                *(("pages", c) for c in in_turns(written)[:most_pages]),
            ]:
                first_word = write(case[f"{kind} prompt"], 1)
                if kind == "chunks":
                    self.note("passage", name, case["lang"], first_word)
                if case["is_written"]:
                    rest = write(case[f"{kind} prompt"], len(case["wording"]) - 1)
                    self.note(f"answer, {kind}", name, case["lang"], first_word + rest)

    def report(self):
        for what, sides in sorted(self.times.items()):
            figures = {side: np.percentile(times, [50, 95]) for side, times in sides.items()}
            best = min((figures[name][0] for name in PEERS if name in figures), default=float("nan"))
            cells = (
                f"{side} {median:.3f} / {high:.3f} s (n={len(sides[side])})" for side, (median, high) in figures.items()
            )
            print(f"{what:24} {best / figures['shiftmate'][0]:6.1f} times | {' | '.join(cells)}")
        print(json.dumps(self.notes))


def in_turns(cases):
    by_language = ([case for case in cases if case["lang"] == language] for language in ("en", "ko"))
    return [case for case in chain(*zip_longest(*by_language)) if case]


def find_evidence(documents, files, questions, cache):
    """The usual way: the three nearest chunks, or their pages. Returns how often each side has the answer."""
    pages = [page.get_text() for file in files for page in pymupdf.open(file)]
    chunks = [(page[start : start + CHUNK], page) for page in pages for start in range(0, len(page.strip()), CHUNK)]
    vectors, found = _vectors([chunk for chunk, _ in chunks], documents.embedder, cache), defaultdict(list)
    for case in questions:
        nearest = [chunks[n] for n in np.argsort(-vectors @ documents.embedder.embed([case["question"]])[0])]
        case["chunks"], case["pages"] = [c for c, _ in nearest[:3]], list(dict.fromkeys(p for _, p in nearest))[:3]
        evidence = evidence_for(case["question"], documents.search)
        case["sure"] = evidence.sure
        given = affordable(Result(citations=evidence.citations), documents.library, 0)
        for side, texts in (("shiftmate", given), ("chunks", case["chunks"]), ("pages", case["pages"])):
            has_it = any("".join(answer.split()) in "".join("".join(texts).split()) for answer in case["answer"])
            for group in ("", " when sure") if evidence.sure else ("",):
                found[side + group].append(has_it)
    return {side: f"{sum(marks)}/{len(marks)}" for side, marks in found.items()}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("profile", choices=["standard", "light"])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--questions", type=int, default=8, help="how many are timed, of those that get a sure answer")
    parser.add_argument("--pages", type=int, default=4, help="how many of them also with whole pages")
    parser.add_argument("--requests", type=int, default=12, help="how many of each kind are timed")
    parser.add_argument("--home", type=Path, help="a data folder to use again, which saves reading the PDFs")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options, store = parser.parse_args(), ModelStore()
    model = catalogued(options.profile)
    path = (
        store.path_of(model)
        if store.has(model)
        else shaped_model(options.profile, store.folder.parent / "test-sources")
    )
    files = [file for folder in options.folders for file in sorted(folder.glob("*.pdf"))]
    questions = [case for folder in options.folders for case in read_lines(folder / "questions.jsonl")]
    questions = in_turns([case | {"lang": language_of(case["question"])} for case in questions])
    requests = read_lines(Path(__file__).with_name("requests.jsonl"))
    requests = [c for kind in ("plain", "hard") for c in [c for c in requests if c["kind"] == kind][: options.requests]]
    with tempfile.TemporaryDirectory() as scratch:
        (home := Home(options.home or Path(scratch, "home"))).update(model="starter")
        with open_assistant(home, store, Options(), quietly) as assistant:
            bench = Bench(assistant, options.profile, path, Path(scratch))
            add(assistant.documents, *files)
            bench.notes |= {
                "model": path.name,
                "evidence": find_evidence(assistant.documents, files, questions, home.folder),
            }
            timed = in_turns([case for case in questions if case["sure"]])[: options.questions]
            bench.ours(requests, timed)
            bench.prompts(requests, timed)
            for name in () if options.alone else PEERS:
                bench.peer(name, requests, timed, options.pages)
            bench.report()


if __name__ == "__main__":
    main()
