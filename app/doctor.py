"""Checking a workstation, and writing down for support what was found."""

import json
import platform
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import distributions, version
from pathlib import Path

import psutil

from app.connections import MODEL, Connections, import_summary, open_site, summary_of
from app.documents import open_library
from app.home import Home
from app.models.catalogue import ESSENTIAL_PROFILES, PROFILES, best_for_this_machine, catalogued
from app.models.choice import load_or_fall_back
from app.models.remote import RemoteModel
from app.models.store import ModelStore
from app.ui.display import obstacle_to_window
from ingest.watching import trouble_with
from ingest.worker import Worker
from knowledge.base.damage import DAMAGED_FOLDER, damage_in, databases_in
from knowledge.base.database import Database
from knowledge.base.files import replacing
from knowledge.base.llama import cpu_features, usable_cores
from knowledge.base.wording import Joined, Phrase, UserError, explained, problem, say
from knowledge.protection import is_unlocked_copy
from tools.keychain import Keychain

LEAST_MEMORY_GB, LEAST_DISK_GB = 2, 1


@dataclass(frozen=True)
class Finding:
    subject: object
    is_well: bool
    detail: object

    def line(self) -> Joined:
        return Joined(
            [Phrase("doctor.well" if self.is_well else "doctor.unwell"), Joined([self.subject, self.detail], ": ")],
            "  ",
        )


def examine(home: Home, store: ModelStore, tries_model: bool = True) -> Iterator[Finding]:
    """Nothing is downloaded, and only the connections in the settings are tried."""
    checks: dict[str, Callable[[], object]] = {
        "cpu": lambda: Phrase("doctor.cpu_detail", cores=usable_cores(), features=cpu_features()),
        "memory": _memory,
        "disk": partial(_disk, home),
        "models": partial(_models, home, store, tries_model),
        "data": partial(_data, home),
        "library": partial(_library, home),
        "ocr": _ocr,
        "site": partial(_site, home),
        "display": _display,
    }
    yield from (_finding(Phrase(f"doctor.{name}"), check) for name, check in checks.items())
    with suppress(UserError):  # Settings that cannot be read have been reported above.
        yield from (_finding(name, partial(_import, home, name)) for name in home.settings.imports)


def write_bundle(path: Path, home: Home, findings: list[Finding]) -> None:
    """Only what is named here goes in: no secret, command line, conversation, or document's name or text."""
    facts: dict[str, object] = {
        "shiftmate": version("shiftmate"),
        "system": f"{platform.platform()} {platform.machine()}, Python {platform.python_version()}",
        "packages": sorted(f"{package.name} {package.version}" for package in distributions()),
    }
    with suppress(UserError):
        shown = {"language": True, "theme": True, "site": {"kind"}, "shared": {"role"}, "access": {"role", "rules"}}
        facts["settings"] = home.settings.model_dump(mode="json", include=shown)  # type: ignore[arg-type]
        facts["imports"] = [source.kind for source in home.settings.imports.values()]
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("facts.json", json.dumps(facts, indent=2))
        bundle.writestr("checks.txt", "\n".join(map(_without_outside_text, findings)))


def _without_outside_text(finding: Finding) -> str:
    """An error's cause, or a command line, may quote anything; its kind is enough."""
    detail = finding.detail
    if isinstance(detail, UserError):
        detail = detail.phrase.key
    elif isinstance(finding.subject, str):
        detail = "imported"
    return say(Finding(finding.subject, finding.is_well, detail).line(), "en")


def _finding(subject: object, check: Callable[[], object]) -> Finding:
    try:
        return Finding(subject, True, check())
    except Exception as error:
        return Finding(subject, False, explained(error))


def _memory() -> object:
    memory = psutil.virtual_memory()
    total, free = (f"{size / 2**30:.1f}" for size in (memory.total, memory.available))
    if memory.available < LEAST_MEMORY_GB * 2**30:
        raise problem("little_memory", free=free, least=LEAST_MEMORY_GB)
    return Phrase("doctor.memory_detail", total=total, free=free, title=best_for_this_machine().title)


def _disk(home: Home) -> object:
    free = shutil.disk_usage(home.folder).free / 2**30
    if free < LEAST_DISK_GB:
        raise problem("little_disk", free=f"{free:.1f}")
    return Phrase("doctor.disk_detail", free=f"{free:.0f}")


def _models(home: Home, store: ModelStore, tries_model: bool) -> object:
    for model in map(catalogued, PROFILES):
        is_there = store.path_of(model).exists() and store.is_intact(model)
        if damage := store.damage_to(model):
            raise damage
        if model.profile in ESSENTIAL_PROFILES and not is_there:
            raise problem("model_absent", title=model.title)
    if server := home.settings.server:
        with closing(RemoteModel(server, partial(Keychain(home.folder).secret, MODEL, server.url))) as remote:
            return Phrase("model.in_use", title=remote.tested_name())
    if not tries_model:  # A window has it loaded, and a second copy might not fit.
        return Phrase("doctor.models_detail")
    running = load_or_fall_back(home, store, lambda model, done: None, wait_for_download=False)
    running.chat.close()
    if running.trouble:
        raise running.trouble
    return running.notice("model.get_by_command")


def _data(home: Home) -> object:
    home.settings  # noqa: B018 (it raises if they cannot be read)
    for path in databases_in(home.folder, "*.db"):
        with closing(Database(path, None)) as database:
            database.check()
    if damage := damage_in(home.folder):
        raise problem("database_damaged", damage=Joined(damage, " "), path=home.folder / DAMAGED_FOLDER)
    return Phrase("doctor.data_detail")


def _library(home: Home) -> object:
    with closing(open_library(home)) as library:
        documents = [document for document in library.documents() if not document.is_manual]
    if lost := sum(not document.original.exists() for document in documents):
        raise problem("originals_lost", count=lost)
    if troubled := [folder for folder in home.settings.watched if trouble_with(folder)]:
        raise problem("folders_troubled", paths=Joined(troubled))
    if unlocked := sum(document.is_protected and is_unlocked_copy(document) for document in documents):
        raise problem("copies_unlocked", count=unlocked)
    states = Counter(document.state for document in documents)
    return Phrase("doctor.library_detail", count=len(documents), ready=states["ready"], failed=states["failed"])


def _ocr() -> object:
    worker = Worker()
    try:
        if not worker.call("ingest.ocr:can_read_pictures"):
            raise problem("no_ocr")
    finally:
        worker.stop()
    return Phrase("doctor.ocr_detail")


def _site(home: Home) -> object:
    with closing(open_site(home)) as site:
        return Phrase("setup.practice") if site.is_practice else summary_of(site)


def _import(home: Home, name: str) -> object:
    with closing(Connections(home).imported(name)) as system:
        system.caller.test()
        return import_summary(system)


def _display() -> object:
    if obstacle := obstacle_to_window():
        raise problem("no_window", cause=obstacle)
    return Phrase("doctor.display_detail")
