"""Pointing Shiftmate at real systems, and saying who may do what there. Only what has answered is kept."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.home import Home, ModelServer
from knowledge.base.wording import Joined, Phrase, lines, problem
from tools.access import Access, hash_pin
from tools.describe import bullets, change_line
from tools.imported.operation import Operation
from tools.imported.source import KeyPlace, Source
from tools.imported.toolbox import Catalogue, System, open_caller
from tools.keychain import Keychain
from tools.promises.ledger import owed_to
from tools.promises.reserve import make_room
from tools.promises.service import Promises
from tools.sites.connector import Connection
from tools.sites.lookout import Lookout
from tools.sites.practice import PracticeSite
from tools.sites.site import SETTINGS, Site
lazy from app.models.remote import RemoteModel
lazy from tools.imported.openapi import read_api
lazy from tools.sites.frigate import Frigate  # A practice site does without httpx.
lazy from tools.sites.motion import Motion
lazy from tools.web import checked_url

NAME_SHAPE = re.compile(r"[a-z][a-z0-9-]{1,29}")
SITE, MODEL = "site", "model"
"""The names under which their secrets are kept."""


def open_site(home: Home, site_file: Path | None = None) -> Site:
    connection = home.settings.site
    if site_file or not connection:
        return PracticeSite.seeded(home.folder, site_file)
    return _connector(home, connection, lambda: Keychain(home.folder).secret(SITE, connection.url))


@contextmanager
def open_promises(home: Home, site_file: Path | None = None) -> Iterator[Promises]:
    """With the site in use. They are kept once they are started."""

    def open_other(site_id: str) -> Site:
        if site_id.startswith("practice") and (home.folder / f"site-{site_id}.db").exists():
            return PracticeSite(home.folder, site_id)
        if (connection := home.settings.site) and connection.id == site_id:
            return open_site(home)
        raise problem("site_left")

    with home.exclusive("promises"):
        make_room(home.folder)
        with closing(Promises(home.folder, open_site(home, site_file), open_other)) as promises:
            yield promises


def _connector(home: Home, connection: Connection, password: Callable[[], str]) -> Site:
    return (Frigate if connection.kind == "frigate" else Motion)(home.folder, connection, password)


def summary_of(site: Site) -> Phrase:
    """The connection test. It only reads."""
    sight = Lookout(site).look(with_alarms=False)
    if sight.trouble:
        raise sight.trouble
    fields = Joined(Phrase(f"field.{name}") for name in SETTINGS if name in site.writable)
    return Phrase("setup.connected", name=sight.site.name, count=len(sight.site.cameras), fields=fields)


@dataclass(frozen=True)
class Connections:
    home: Home
    pin: str = ""
    access: Access | None = None
    """One that lasts, and so counts wrong PINs."""

    def authorise(self) -> None:
        """Where there is a supervisor, all of this is theirs to do."""
        policy = self.home.settings.access
        if policy.pin_hash:
            (self.access or Access(lambda: policy)).check_pin(self.pin)

    def set_policy(self, role: str | None, rules: Mapping[str, str], new_pin: str | None) -> None:
        self.authorise()
        policy = self.home.settings.access
        pin_hash = policy.pin_hash if new_pin is None else hash_pin(new_pin)
        if "supervisor" in rules.values() and not pin_hash:
            raise problem("no_pin")
        self.home.update(access={"role": role or policy.role, "rules": {**policy.rules, **rules}, "pin_hash": pin_hash})

    def test_site(self, connection: Connection, password: str) -> Phrase:
        self.authorise()
        with closing(_connector(self.home, connection, lambda: self._secret(SITE, connection.url, password))) as site:
            return summary_of(site)

    def use_site(self, connection: Connection | None, password: str = "") -> object:
        """None is the practice site."""
        self.authorise()
        before = self.home.settings.site
        is_left = before and before.id != (connection and connection.id)
        reverts, is_all_overdue = owed_to(before.id, self.home.folder) if before and is_left else ([], True)
        # One that is overdue has no site to go to, and must not hold the workstation for ever.
        if not is_all_overdue:
            raise problem("reverts_outstanding")
        summary = self.test_site(connection, password) if connection else Phrase("setup.practice")
        self._keep(SITE, before.url if before else None, connection.url if connection else None, password)
        self.home.update(site=connection)
        return lines(
            summary, bullets(Phrase("setup.stranded"), [change_line(r.change) for r in reverts]) if reverts else None
        )

    def use_server(self, server: ModelServer, key: str) -> ModelServer:
        self.authorise()
        secret = self._secret(MODEL, server.url, key) if server.has_key else ""
        with closing(RemoteModel(server, lambda: secret)) as model:
            server = server.model_copy(update={"model": model.tested_name()})
        before = self.home.settings.server
        self._keep(MODEL, before.url if before else None, server.url, key)
        self.home.update(server=server)
        return server

    def add_import(self, name: str, source: Source, spec: Path | None = None, secret: str = "") -> System:
        """It starts unreviewed, also where it replaces one of the same name."""
        self.authorise()
        if not NAME_SHAPE.fullmatch(name) or name in (SITE, MODEL):
            raise problem("bad_import_name")
        operations: list[Operation] = []
        if source.kind == "openapi":
            source, operations = _described_by(spec, source)
        caller: Any = open_caller(source, self._secret(name, source.address, secret) if source.has_secret else "")
        with closing(caller):
            caller.test()
            operations = operations or caller.operations()
        if not operations:
            raise problem("no_operations")
        version = Catalogue.of(operations).save(self.home.folder / "imports")
        source, imports = source.model_copy(update={"version": version, "read_only": None}), self.home.settings.imports
        self._keep(name, imports[name].address if name in imports else None, source.address, secret)
        self.home.update(imports=imports | {name: source})
        return self.imported(name)

    def imported(self, name: str) -> System:
        imports = self.home.settings.imports
        if name not in imports:
            raise problem("no_such_import", name=name, names=Joined(imports or ["–"]))
        return System(name, imports[name], self.home.folder, None)

    def review(self, name: str, read_only: Sequence[str]) -> None:
        """These operations, each of which claims to be read-only, may run without confirmation from now on."""
        self.authorise()
        system = self.imported(name)
        for unknown in set(read_only) - {o.name for o in system.operations if o.claims_read_only}:
            raise problem("bad_argument", name=unknown, cause=Phrase("error.unknown_tool"))
        reviewed = system.source.model_copy(update={"read_only": list(read_only)})
        self.home.update(imports=self.home.settings.imports | {name: reviewed})

    def remove_import(self, name: str) -> None:
        self.authorise()
        imports = self.home.settings.imports
        if not (source := imports.pop(name, None)):
            raise problem("no_such_import", name=name, names=Joined(imports or ["–"]))
        self.home.update(imports=imports)
        self._keep(name, source.address if source.has_secret else None, None, "")
        if source.version not in {other.version for other in imports.values()}:
            (self.home.folder / "imports" / f"{source.version}.json").unlink(missing_ok=True)

    def _secret(self, name: str, address: str, given: str) -> str:
        return given or Keychain(self.home.folder).secret(name, address)

    def _keep(self, name: str, old_address: str | None, address: str | None, secret: str) -> None:
        keychain = Keychain(self.home.folder)
        if address and secret:
            keychain.keep(name, address, secret)
        if old_address and old_address != address:
            keychain.forget(name, old_address)


def _described_by(spec: Path | None, source: Source) -> tuple[Source, list[Operation]]:
    if not spec:
        raise problem("no_spec")
    api, url = read_api(spec), checked_url(source.url)
    address = str(url).rstrip("/") + (api.base_path if url.path == "/" else "")
    key_place = source.key_place if "key_place" in source.model_fields_set else api.key_place or source.key_place
    for operation in api.operations:  # The key must never be asked for in the chat.
        operation.inputs = [
            f for f in operation.inputs if (f.place, f.name.lower()) != (key_place.place, key_place.name.lower())
        ]
    return source.model_copy(update={"url": address, "key_place": key_place}), api.operations


def source_of(kind: str, address: str, secret_in: str = "", **details: object) -> Source:
    """The address is a URL, the command that starts an MCP server, or a plug-in's name."""
    if kind == "openapi" or address.startswith(("http://", "https://")):
        details["url"] = address
    else:  # Backslashes are part of a Windows path.
        details["command"] = [word.strip("\"'") for word in re.findall(r""""[^"]*"|'[^']*'|\S+""", address)]
    if not address.strip():
        raise problem("bad_url")
    key_place = {"key_place": KeyPlace(name=secret_in, prefix="")} if secret_in else {}
    return Source.model_validate({"kind": kind, **details, **key_place})


def import_summary(system: System) -> Phrase:
    source = system.source
    return Phrase(
        "setup.import", name=system.name, count=len(system.operations), address=source.address, review=source.review
    )
