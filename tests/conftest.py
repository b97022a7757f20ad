import gc
import os
import shutil
from contextlib import ExitStack, closing

import keyring
import pytest
from hypothesis import HealthCheck, settings
from keyring.backend import KeyringBackend

from app.assistant import Options, open_assistant
from app.documents import open_documents
from app.home import Home
from app.models.catalogue import catalogued
from app.models.store import ModelStore
from app.ui.launch import dress
from tests.at_the_window import Operator
from tests.support import Chat, quietly
from tools.sites.practice import PracticeSite

os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.secrets = {}

    def get_password(self, service, username):
        return self.secrets.get((service, username))

    def set_password(self, service, username, password):
        self.secrets[service, username] = password

    def delete_password(self, service, username):
        self.secrets.pop((service, username), None)


@pytest.fixture(autouse=True)
def secrets():
    """No test touches the keyring of whoever runs it."""
    keyring.set_keyring(backend := MemoryKeyring())
    return backend.secrets


@pytest.fixture(scope="session")
def store():
    """The real starter model, embedder and reranker, downloaded once into the usual folder."""
    store = ModelStore()
    for profile in ("embedder", "reranker", "starter"):
        store.fetch(catalogued(profile), quietly)
    return store


@pytest.fixture(scope="session")
def first_home(tmp_path_factory, store):
    """The very first start fits the ranking and reads the manual, which no test should have to wait for."""
    home = starter_home(tmp_path_factory.mktemp("first"))
    with open_assistant(home, store, Options(), quietly) as assistant:
        assistant.documents.jobs.wait()
    return home


def starter_home(folder):
    home = Home(folder)
    home.update(model="starter", language="en", guided=True)
    return home


@pytest.fixture
def home(tmp_path, first_home):
    unwanted = shutil.ignore_patterns("index", "site-*")
    yield Home(shutil.copytree(first_home.folder, tmp_path / "자료", ignore=unwanted))
    gc.collect()  # A closed assistant is a cycle that holds 300 MB of models, of which the collector knows nothing.


@pytest.fixture
def documents(home, store):
    with open_documents(home, store, quietly) as opened:
        yield opened


@pytest.fixture
def start(home, store):
    """Starts the assistant; a second call is a restart."""
    with ExitStack() as stack:

        def restart(**options):
            stack.close()
            return Chat(stack.enter_context(open_assistant(home, store, Options(**options), quietly)))

        restart.close = stack.close
        yield restart


@pytest.fixture
def chat(start):
    return start()


@pytest.fixture(scope="module")
def shared_assistant(tmp_path_factory, store):
    with open_assistant(starter_home(tmp_path_factory.mktemp("home")), store, Options(), quietly) as assistant:
        assistant.documents.jobs.wait()
        yield assistant


@pytest.fixture
def talk(shared_assistant):
    """A new conversation with an assistant that other tests share, so nothing may be confirmed in it."""
    return Chat(shared_assistant)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with closing(PracticeSite.seeded(tmp_path_factory.mktemp("site"))) as practice:
        return practice.snapshot()


@pytest.fixture
def absent_operator(qtbot, qapp, home, store):
    dress(qapp)
    operator = Operator(qtbot, home)
    yield operator
    operator.quit()


@pytest.fixture
def operator(absent_operator):
    absent_operator.launch()
    return absent_operator
