"""Which chat model runs: the one that is wanted if it can be had, and otherwise the starter."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from app.connections import MODEL
from app.home import Home
from app.models.catalogue import CHAT_PROFILES, Model, best_for_this_machine, catalogued
from app.models.chat import ChatModel
from app.models.isolated import IsolatedModel
from app.models.local import LocalModel
from app.models.store import ModelStore, OnDownload
from knowledge.base.wording import Joined, Phrase, UserError
from tools.keychain import Keychain
lazy from app.models.remote import RemoteModel  # Only then is httpx needed.


@dataclass(frozen=True)
class Running:
    model: Model
    chat: ChatModel
    better: Model | None = None
    """The catalogue's model that is wanted but is not here."""
    trouble: UserError | None = None

    def notice(self, how_to_get: str, trouble: UserError | None = None) -> object:
        """Which model is in use and, if it is not the wanted one, why and what to do."""
        in_use = Phrase("model.in_use" if self.model.capable else "model.starter_in_use", title=self.model.title)
        better = self.better and Phrase(
            how_to_get, title=self.better.title, profile=self.better.profile, gigabytes=f"{self.better.size / 1e9:.1f}"
        )
        return Joined([in_use, trouble or self.trouble, better], " ")


def wanted_model(setting: str) -> Model | None:
    """None for a model of the operator's own."""
    return catalogued(setting) if setting in CHAT_PROFILES else None if setting else best_for_this_machine()


def load(setting: str, store: ModelStore, on_download: OnDownload) -> Running:
    """Exactly this model, downloaded if need be."""
    wanted = wanted_model(setting)
    model, path = (wanted, store.fetch(wanted, on_download)) if wanted else store.adopt(Path(setting))
    return Running(model, IsolatedModel(partial(LocalModel, model, path, store.folder), model.capable))


def choose(home: Home, setting: str | None, store: ModelStore, on_download: OnDownload) -> Running:
    """Load a model, and only then keep it as the choice. None fetches the one in the settings, and drops no server.

    Any other choice drops the server, so the caller has had the PIN. One that is set during the download stays.
    """
    dropped = None if setting is None else home.settings.server
    chosen = home.settings.model if setting is None else setting
    running = load(chosen, store, on_download)
    if home.settings.server not in (None, dropped):
        running.chat.close()
        return load_or_fall_back(home, store, on_download, wait_for_download=False)
    home.update(model=chosen, server=None)
    return running


def load_or_fall_back(home: Home, store: ModelStore, on_download: OnDownload, wait_for_download: bool) -> Running:
    if server := home.settings.server:
        remote = RemoteModel(server, partial(Keychain(home.folder).secret, MODEL, server.url))
        return Running(Model(profile="server", title=f"{server.model} ({server.url})", capable=True), remote)
    setting = home.settings.model
    wanted = wanted_model(setting)
    trouble = store.damage_to(wanted) if wanted else None
    if not wanted or store.has(wanted) or (wait_for_download and not store.was_unobtainable(wanted)):
        try:
            return load(setting, store, on_download)
        except UserError as error:
            trouble = error
    at_hand = next(
        (model for model in map(catalogued, CHAT_PROFILES[1:]) if model != wanted and store.has(model)), None
    )
    running = load((at_hand or catalogued("starter")).profile, store, on_download)
    return Running(running.model, running.chat, None if wanted == running.model else wanted, trouble)
