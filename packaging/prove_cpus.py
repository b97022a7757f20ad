"""Run a .deb that includes models on emulated processors: one with AVX2, two without, and one that is too old."""

import argparse
from pathlib import Path

from scenario import MAKE_SCAN, PAGES, attempt, check, output
from workshop import BUILD, emptied, remove, require, run

WORK = BUILD / "prove-cpus"
HOME = WORK / "opt/shiftmate"
PYTHON = (HOME / "bin/python3", "-I", "-X", "utf8")
# With no variables, since one such as OPENBLAS_CORETYPE would describe the real processor.
EMULATED = ("env", "-i", "qemu-x86_64", "-cpu")
USES_AVX2 = {"Haswell": True, "SandyBridge": False, "Nehalem": False}
TOO_OLD = "core2duo"
# QEMU does not follow a new process, so each native library is put to work in this one.
PROBE = """
import sys, shiftmate_launch
shiftmate_launch.prepare()
import llama_cpp, numpy, pymupdf, qdrant_edge as edge, rapidfuzz, sklearn.linear_model
from PySide6.QtWidgets import QApplication, QLabel
import app.assistant
chat, embedder, scan, index = sys.argv[1:]
print(llama_cpp.llama_print_system_info().decode())
model = llama_cpp.Llama(chat, n_threads=1, n_threads_batch=1, flash_attn=True, verbose=False)
print(model("The capital of France is", max_tokens=2, temperature=0)["choices"][0]["text"])
model = llama_cpp.Llama(embedder, n_threads=1, n_threads_batch=1, flash_attn=True, embedding=True, verbose=False)
vectors = numpy.array([model.embed(word) for word in ("fire", "helmet")])
assert list(sklearn.linear_model.LogisticRegression().fit(vectors, [0, 1]).predict(vectors)) == [0, 1]
shape = edge.EdgeVectorParams(size=vectors.shape[1], distance=edge.Distance.Cosine)
shard = edge.EdgeShard.create(index, edge.EdgeConfig(vectors=shape))
shard.update(edge.UpdateOperation.upsert_points([edge.Point(n, vector.tolist()) for n, vector in enumerate(vectors)]))
assert shard.query(edge.QueryRequest(query=edge.Query.Nearest(vectors[1].tolist()), limit=1))[0].id == 1
assert rapidfuzz.process.extractOne("silo", ["kiln", "silos"])[0] == "silos"
line = pymupdf.open(scan)[0].get_pixmap(dpi=200, clip=(50, 80, 560, 108))
print(pymupdf.open("pdf", line.pdfocr_tobytes())[0].get_text())
application = QApplication(["probe", "-platform", "offscreen"])
assert not QLabel("Shiftmate").grab().isNull()
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    package = parser.parse_args().package
    require("qemu-x86_64", "dpkg-deb")
    run("dpkg-deb", "--extract", package, emptied(WORK))
    check((HOME / "shiftmate-models.zip").exists(), "it includes models", "Build it with --models.")
    output(*PYTHON, "-m", "zipfile", "--extract", HOME / "shiftmate-models.zip", WORK)
    output(*PYTHON, "-c", MAKE_SCAN, WORK / "scan.pdf", PAGES[0])
    files = [*WORK.glob("SmolLM2*.gguf"), *WORK.glob("paraphrase*.gguf"), WORK / "scan.pdf"]

    refusal = attempt(*EMULATED, TOO_OLD, *PYTHON, "-m", "shiftmate_launch")
    is_named = refusal.returncode == 1 and "lacks SSE4.1, SSE4.2, POPCNT" in refusal.stderr
    check(is_named, f"{TOO_OLD}: Shiftmate names what is missing", refusal)
    for cpu, uses_avx2 in USES_AVX2.items():
        said = output(*EMULATED, cpu, *PYTHON, "-c", PROBE, *files, emptied(WORK / "index"))
        check(("AVX2 = 1" in said) == uses_avx2, f"{cpu}: llama.cpp runs with{'' if uses_avx2 else 'out'} AVX2", said)
        check("Paris" in said and "bypass valve" in said, f"{cpu}: generation, vectors, Qdrant, OCR and Qt work", said)
    remove(WORK)


if __name__ == "__main__":
    main()
