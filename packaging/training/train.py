"""Train Shiftmate's own model from resources/lines, and write resources/tuning.safetensors.

python packaging/training/train.py [--folder FOLDER] [--examples-only]
"""

import argparse
import json
import lzma
import random
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from pathlib import Path

from examples import Example, ExampleMaker
from rows import Row, last_rows, read_rows

from app.models.catalogue import OWN, TUNING, catalogued
from app.models.store import download_files
from tools.builtin import builtin_tools
from tools.syntax import syntax_fingerprint

PARTS = 8  # Each has its own seed, so the examples are the same on any number of cores.


def copies_of(row: Row) -> int:
    """A row that fits many conversations is seen in more of them."""
    is_general = not row.before and row.tool in ("again", "answer", "choose")
    return 3 if row.is_plain else 24 if is_general else 9


def _part(rows: Sequence[Row], seed: int) -> list[Example]:
    wanted = [
        row
        for place, row in enumerate(last_rows(rows))
        for copy in range(copies_of(row))
        if (place + copy) % PARTS == seed
    ]
    random.Random(seed).shuffle(wanted)
    return list(ExampleMaker(rows, seed).examples(wanted))


def examples_from(rows: Sequence[Row]) -> list[Example]:
    with ProcessPoolExecutor() as pool:
        return list(chain.from_iterable(pool.map(_part, [rows] * PARTS, range(PARTS))))


def write_examples(examples: Sequence[Example], path: Path) -> None:
    records = [{"syntax": syntax_fingerprint(builtin_tools())}]
    records += [{"prompt": example.prompt, "answer": example.answer} for example in examples]
    text = "\n".join(json.dumps(record, ensure_ascii=False) for record in records)
    path.write_bytes(lzma.compress(text.encode(), preset=2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("build/training"), help="for the base and the examples")
    parser.add_argument("--examples-only", action="store_true", help="leave fit.py to be run on another machine")
    options = parser.parse_args()
    base, examples = options.folder / "base", options.folder / "examples.jsonl.xz"
    download_files(catalogued(OWN), base, lambda *_: None)
    write_examples(examples_from(read_rows()), examples)
    if not options.examples_only:
        subprocess.run([sys.executable, Path(__file__).with_name("fit.py"), base, examples, TUNING], check=True)


if __name__ == "__main__":
    main()
