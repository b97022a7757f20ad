"""Which models run: our own always, and beside it the larger one that is wanted, if it can be had."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from app.connections import MODEL
from app.home import Home
from app.models.catalogue import CHAT_PROFILES, LARGER_PROFILES, OWN, Model, catalogued, suits_this_machine
from app.models.chat import ChatModel
from app.models.isolated import IsolatedModel, IsolatedOwnModel
from app.models.local import LocalModel
from app.models.own import OwnModel
from app.models.store import ModelStore, OnDownload
from knowledge.base.wording import Joined, Phrase, UserError
from tools.keychain import Keychain
lazy from app.models.remote import RemoteModel  # Only a server needs httpx.


@dataclass(frozen=True)
class Running:
    """The larger model. Without one, `model` is our own."""

    model: Model
    chat: ChatModel | None = None
    better: Model | None = None
    """The catalogue's model that is wanted but is not here."""
    trouble: UserError | None = None

    @property
    def title(self) -> str:
        return f"{catalogued(OWN).title} + {self.model.title}" if self.chat else self.model.title

    def notice(self, how_to_get: str, trouble: UserError | None = None) -> object:
        """Which models are in use and, if the wanted one is not, why and what to do."""
        better = self.better and Phrase(
            how_to_get, title=self.better.title, profile=self.better.profile, gigabytes=f"{self.better.size / 1e9:.1f}"
        )
        return Joined([Phrase("model.in_use", title=self.title), trouble or self.trouble, better], " ")

    def close(self) -> None:
        if self.chat:
            self.chat.close()


def own_model(store: ModelStore, on_download: OnDownload) -> IsolatedOwnModel:
    """It is loaded when it is first asked."""
    return IsolatedOwnModel(partial(OwnModel, store.fetch(catalogued(OWN), on_download)))


def wanted_model(setting: str, store: ModelStore) -> Model | None:
    """None for a model of the operator's own. Unasked, no larger model is fetched, but one that is here is used."""
    if setting:
        return catalogued(setting) if setting in CHAT_PROFILES else None
    here = (model for model in map(catalogued, LARGER_PROFILES) if suits_this_machine(model) and store.has(model))
    return next(here, catalogued(OWN))


def load(setting: str, store: ModelStore, on_download: OnDownload) -> Running:
    """Exactly this model, downloaded if need be."""
    wanted = wanted_model(setting, store)
    model, path = (wanted, store.fetch(wanted, on_download)) if wanted else store.adopt(Path(setting))
    if model.profile == OWN:
        return Running(model)
    chat = IsolatedModel(partial(LocalModel, model, path, store.folder))
    chat.load()
    return Running(model, chat)


def choose(home: Home, setting: str | None, store: ModelStore, on_download: OnDownload) -> Running:
    """Load a model, and only then keep it as the choice. None fetches the one in the settings, and drops no server.

    Any other choice drops the server, so the caller has had the PIN. One that is set during the download stays.
    """
    dropped = None if setting is None else home.settings.server
    chosen = home.settings.model if setting is None else setting
    running = load(chosen, store, on_download)
    if home.settings.server not in (None, dropped):
        running.close()
        return load_or_fall_back(home, store, on_download, wait_for_download=False)
    home.update(model=chosen, server=None)
    return running


def load_or_fall_back(home: Home, store: ModelStore, on_download: OnDownload, wait_for_download: bool) -> Running:
    if server := home.settings.server:
        remote = RemoteModel(server, partial(Keychain(home.folder).secret, MODEL, server.url))
        return Running(Model(profile="server", title=f"{server.model} ({server.url})"), remote)
    setting = home.settings.model
    wanted = wanted_model(setting, store)
    if wanted and wanted.profile == OWN:
        return Running(wanted)
    trouble = store.damage_to(wanted) if wanted else None
    if not wanted or store.has(wanted) or (wait_for_download and not store.was_unobtainable(wanted)):
        try:
            return load(setting, store, on_download)
        except UserError as error:
            trouble = error
    return Running(catalogued(OWN), better=wanted, trouble=trouble)
