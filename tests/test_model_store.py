import hashlib
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest

from app.home import Home
from app.models import choice
from app.models.catalogue import Model, ModelFile, best_for, catalogued
from app.models.store import ModelStore
from knowledge.base.wording import UserError, say
from knowledge.embedding import Embedder
from tests.support import quietly, serving

CONTENT = bytes(range(256)) * 4000
MODEL = Model(
    profile="light",
    title="Tiny",
    repository="maker/tiny",
    revision="abc",
    files=[ModelFile(name="tiny.gguf", size=len(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())],
)


@pytest.fixture
def hub(monkeypatch):
    hub = SimpleNamespace(content=CONTENT, status=None, cut_at=None, honours_range=True, requests=[])

    class Handler(BaseHTTPRequestHandler):
        log_message = quietly

        def do_GET(self):
            hub.requests.append((self.path, self.headers["Range"]))
            start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and hub.honours_range else 0
            self.send_response(hub.status or (206 if start else 200))
            self.send_header("Content-Length", str(len(hub.content) - start))
            self.end_headers()
            self.wfile.write(hub.content[start : hub.cut_at])

    with serving(Handler) as url:
        monkeypatch.setenv("HF_ENDPOINT", url)
        yield hub


@pytest.fixture
def offline_store(tmp_path, store):
    """Has the starter, and nothing better."""
    (tmp_path / catalogued("starter").gguf_name).symlink_to(store.path_of(catalogued("starter")))
    return ModelStore(tmp_path)


def wanting(model, store):
    (home := Home(store.folder / "home")).update(model=model)
    return home


def test_a_model_is_fetched_once_with_progress(hub, tmp_path):
    store, progress = ModelStore(tmp_path), []
    for _ in range(2):
        assert store.fetch(MODEL, lambda model, done: progress.append(done)).read_bytes() == CONTENT
    assert hub.requests == [("/maker/tiny/resolve/abc/tiny.gguf", None)]
    assert progress == sorted(progress)
    assert progress[-1] == len(CONTENT)


@pytest.mark.parametrize("honours_range", [True, False])
def test_a_broken_download_resumes(hub, tmp_path, honours_range):
    store = ModelStore(tmp_path)
    hub.cut_at, hub.honours_range = 300_000, honours_range
    with pytest.raises(UserError, match="could not be downloaded"):
        store.fetch(MODEL, quietly)
    assert not store.has(MODEL)
    hub.cut_at = None
    assert store.fetch(MODEL, quietly).read_bytes() == CONTENT
    assert hub.requests[-1][1] == "bytes=300000-"
    assert not store.was_unobtainable(MODEL)


def test_a_wrong_checksum_is_discarded(hub, tmp_path):
    store = ModelStore(tmp_path)
    hub.content = CONTENT[::-1]
    with pytest.raises(UserError, match="checksum"):
        store.fetch(MODEL, quietly)
    assert not list(tmp_path.glob("tiny*"))


def test_a_refused_model_leaves_the_starter_and_later_starts_stay_offline(hub, offline_store):
    hub.status, hub.content = 403, b""
    first, second = (
        choice.load_or_fall_back(wanting("standard", offline_store), offline_store, quietly, wait_for_download=True)
        for _ in range(2)
    )
    assert (first.model.profile, second.model.profile, len(hub.requests)) == ("starter", "starter", 1)
    notice = say(first.notice("model.get_by_command"), "en")
    assert all(words in notice for words in ("SmolLM2", "403", "Qwen3 4B", "shiftmate model standard"))


@pytest.mark.parametrize(("content", "cause"), [(b"GGUF nonsense", "can load"), (None, "no model at")])
def test_an_unusable_own_model_is_named_and_the_starter_runs(offline_store, content, cause):
    path = offline_store.folder / "own.gguf"
    if content:
        path.write_bytes(content)
    running = choice.load_or_fall_back(
        wanting(str(path), offline_store), offline_store, quietly, wait_for_download=True
    )
    assert running.model.profile == "starter"
    assert cause in str(running.trouble)


def test_a_folder_stands_for_its_gguf_and_the_starter_is_never_trusted_more(offline_store):
    assert offline_store.adopt(offline_store.folder)[0] == catalogued("starter")


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"config\.json"):
        ModelStore(tmp_path / "models").adopt(tmp_path)


@pytest.mark.parametrize(
    ("memory_gb", "cores", "gpu", "profile"),
    [
        (16, 8, False, "standard"),
        (16, 2, False, "light"),
        (16, 2, True, "standard"),
        (4, 8, False, "light"),
        (2, 4, False, "starter"),
    ],
)
def test_the_model_suits_the_machine(memory_gb, cores, gpu, profile):
    assert best_for(memory_gb, cores, gpu).profile == profile


def test_the_converted_embedder_knows_both_languages_and_takes_long_text(store):
    model = catalogued("embedder")
    texts = ["Close the door before you leave", "나가기 전에 문을 닫으세요", "The invoice is overdue", "밸브 " * 2000]
    english, korean, unrelated, long = Embedder(store.path_of(model), model.context_tokens).embed(texts)
    assert english @ korean > 0.8 > 0.3 > english @ unrelated
    assert np.isclose(long @ long, 1)
