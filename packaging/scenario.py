"""What an operator does with an installed Shiftmate, for the proofs of each installer."""

import csv
import hashlib
import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workshop import tell

PATIENCE_S = 900  # A first start fits the ranking and indexes the manual, perhaps on one busy core.
WINDOW_PATIENCE_S = 180
REQUEST = "set the resin silo interval to {} seconds"
IN_TERMINAL, IN_WINDOW = 35, 40
SETTINGS = '{"guided": true}'  # no first-run guide
SCAN = "점검 절차.pdf"
QUESTIONS = {
    "At what pressure must the kiln bypass valve be closed?": (1, "73"),
    "소화기는 며칠마다 점검하나요?": (2, "17"),
}
MAKE_SCAN = """
import os, sys, pymupdf
scan = pymupdf.open()
for text in sys.argv[2:]:
    page = pymupdf.open().new_page()
    page.insert_htmlbox((60, 80, 540, 700), text, css="* {font: 15px sans-serif; line-height: 1.8}")
    scan.new_page().insert_image(page.rect, pixmap=page.get_pixmap(dpi=200, colorspace="gray"))
os.makedirs(os.path.dirname(sys.argv[1]), exist_ok=True)
scan.save(sys.argv[1], deflate=True)
"""
IMPORT_ALL = """
import importlib, pkgutil, shiftmate_launch
shiftmate_launch.prepare()
for name in ("app", "ingest", "knowledge", "tools"):
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
        importlib.import_module(module.name)
import keyring, mcp, qdrant_client
keyring.get_keyring()
"""
PAGES = (
    "The kiln bypass valve must be closed when the pressure reaches 73 bar. Wear a helmet and gloves during the "
    "inspection, and report any leak to the supervisor.",
    "소화기는 17일마다 점검한다. 작업자는 안전모와 보호구를 착용하고, 화재 위험이 있으면 관리자에게 보고한다.",
)
WATCHED_PAGE = "The crane may lift 12 tonnes. Stop the work and report to the supervisor when the alarm sounds."
STARTED = time.monotonic()


def check(is_so: object, claim: str, evidence: object = "") -> None:
    if not is_so:
        sys.exit(f"FAILED: {claim}\n{evidence}")
    tell(f"{time.monotonic() - STARTED:5.0f} s  ok: {claim}")


def eventually(condition: Callable[[], object], seconds: float = PATIENCE_S) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(1)
    return True


def attempt(*command: str | Path, lines: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, input=lines, capture_output=True, encoding="utf-8", errors="replace", timeout=PATIENCE_S
    )


def output(*command: str | Path, lines: str = "") -> str:
    done = attempt(*command, lines=lines)
    if done.returncode:
        sys.exit(f"FAILED with status {done.returncode}: {command}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def checksums(folder: Path) -> dict[Path, bytes]:
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


@dataclass(frozen=True)
class Operator:
    """Both commands are as the operator would start them."""

    shiftmate: Sequence[str | Path]
    python: Sequence[str | Path]

    def run(self, *arguments: str | Path) -> str:
        return output(*self.shiftmate, *arguments)

    def ask(self, *texts: str) -> list[dict[str, Any]]:
        lines = "".join(json.dumps({"conversation": f"c{n}", "text": text}) + "\n" for n, text in enumerate(texts))
        return [json.loads(line) for line in output(*self.shiftmate, "chat", "--json", lines=lines).splitlines()[1:]]

    def has_applied(self, seconds: int) -> bool:
        rows = csv.DictReader(self.run("audit").splitlines())
        return any(row["outcome"] == "applied" and row["after"].startswith(str(seconds)) for row in rows)

    def confirm_in_terminal(self) -> None:
        said = output(*self.shiftmate, "chat", lines=f"{REQUEST.format(IN_TERMINAL)}\ny\n")
        check(self.has_applied(IN_TERMINAL), "a change confirmed in the terminal is in the audit record", said)

    def use_window(self, enter: Callable[[str], None], folder: str) -> None:
        """`enter` types into the newest window, and presses Enter."""

        def approve() -> bool:
            time.sleep(4)
            enter("")  # Does nothing until the change is proposed.
            return self.has_applied(IN_WINDOW)

        enter(REQUEST.format(IN_WINDOW))
        check(eventually(approve, WINDOW_PATIENCE_S), "a change confirmed in the window is in the audit record")
        enter(next(iter(QUESTIONS)))
        is_answered = eventually(lambda: "kiln" in self.run("trace"), WINDOW_PATIENCE_S)
        check(is_answered, "the window answers a question about the scan")
        # The window starts its reading process itself, with no console.
        output(*self.python, "-c", MAKE_SCAN, f"{folder}/watched/crane.pdf", WATCHED_PAGE)
        self.run("library", "watch", f"{folder}/watched")
        page = (*self.shiftmate, "library", "page", "crane.pdf", "1")
        is_read = eventually(lambda: "12 tonnes" in attempt(*page).stdout, WINDOW_PATIENCE_S)
        check(is_read, "the window reads a scan from a watched folder")

    def import_everything(self) -> None:
        """Parts of the libraries are left out, and the scenario does not reach every feature."""
        output(*self.python, "-c", IMPORT_ALL)
        check(True, "every module of Shiftmate imports")

    def ingest_scan(self, folder: str) -> None:
        output(*self.python, "-c", MAKE_SCAN, f"{folder}/{SCAN}", *PAGES)
        self.run("ingest", f"{folder}/{SCAN}")
        check(True, "a scan with a Hangul name is ingested")

    def get_cited_answers(self) -> None:
        for reply, (page, figure) in zip(self.ask(*QUESTIONS), QUESTIONS.values(), strict=True):
            cited: dict[str, Any] = next(iter(reply["citations"]), {})
            is_right = (cited.get("file"), cited.get("page")) == (SCAN, page) and figure in cited["quote"]
            check(is_right and cited["by_ocr"], f"an answer cites page {page} of the scan", reply)
