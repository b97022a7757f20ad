"""`shiftmate site` and `shiftmate tools`."""

import sys
from argparse import Namespace
from contextlib import closing
from os import environ

from pydantic import BaseModel, Field

from app.cli.console import ProgressLine, printable, read_secret, serve_json
from app.connections import SITE, Connections, import_summary, open_site, source_of, summary_of
from app.home import Home
from knowledge.base.wording import Phrase, problem
from tools.imported.toolbox import Catalogue, Toolbox
from tools.keychain import Keychain
from tools.sites.connector import Connection
lazy from app.models.catalogue import catalogued
lazy from app.models.store import ModelStore
lazy from knowledge.embedding import Embedder
lazy from tools.imported.openapi import read_api

LONGEST_REQUEST = 1000  # characters


class SearchLine(BaseModel):
    text: str = Field(max_length=LONGEST_REQUEST)


def connections() -> Connections:
    home = Home()
    return Connections(home, read_secret(printable(Phrase("terminal.pin"))) if home.settings.access.pin_hash else "")


def asked_secret(name: str) -> str:
    """Nothing is asked, or kept, where the environment gives it."""
    return "" if environ.get(Keychain.variable(name)) else read_secret(printable(Phrase("terminal.secret", name=name)))


def show_site(options: Namespace) -> int:
    with closing(open_site(Home())) as site:
        print(printable(Phrase("setup.practice") if site.is_practice else summary_of(site)))
    return 0


def connect_site(options: Namespace) -> int:
    connection = options.kind and Connection(
        kind=options.kind,
        url=options.url,
        user=options.user,
        certificate=options.certificate and options.certificate.resolve(),
        pictures=options.pictures and options.pictures.resolve(),
    )
    with Home().exclusive():  # An open window would stay with the old site.
        print(printable(connections().use_site(connection, asked_secret(SITE) if connection and options.user else "")))
    return 0


def show_imports(options: Namespace) -> int:
    home = Home()
    for name in home.settings.imports:
        print(printable(import_summary(Connections(home).imported(name))))
    return 0


def add_import(options: Namespace) -> int:
    kind = "openapi" if options.spec else "plugin" if options.plugin else "mcp"
    source = source_of(
        kind,
        options.plugin or options.mcp or options.url,
        options.secret_in,
        certificate=options.certificate and options.certificate.resolve(),
        has_secret=options.secret or bool(options.user or options.secret_in),
        user=options.user,
        envelope=options.envelope,
    )
    setup = connections()
    system = setup.add_import(
        options.name, source, options.spec, asked_secret(options.name) if source.has_secret else ""
    )
    print(printable(import_summary(system)))
    return 0


def review(options: Namespace) -> int:
    system = Connections(Home()).imported(options.name)
    claims = [operation for operation in system.operations if operation.claims_read_only]
    for unknown in set(options.leave_out) - {operation.name for operation in claims}:
        raise problem("bad_argument", name=unknown, cause=Phrase("error.unknown_tool"))
    if options.approve:
        setup = connections()
        setup.review(options.name, [operation.name for operation in claims if operation.name not in options.leave_out])
        system = setup.imported(options.name)
    for operation in claims:
        mark = "x" if operation.name in (system.source.read_only or ()) else " "
        print(printable(f"[{mark}] {operation.name}\t{operation.label}\t{operation.title}"))
    print(printable(import_summary(system)))
    return 0


def remove_import(options: Namespace) -> int:
    connections().remove_import(options.name)
    return 0


def search(options: Namespace) -> int:
    catalogue = options.spec and Catalogue.of(read_api(options.spec).operations)
    home, store, model = Home(), ModelStore(), catalogued("embedder")
    embedder = (
        None if options.no_embedder else Embedder(store.fetch(model, ProgressLine().download), model.context_tokens)
    )
    searched = (
        [(catalogue.retrieval(embedder, store.folder), [operation.label for operation in catalogue.operations])]
        if catalogue
        else [
            (system.retrieval, [f"{system.name}: {operation.label}" for operation in system.operations])
            for system in Toolbox(home.folder, lambda: home.settings.imports, embedder).systems()
        ]
    )

    def found(text: str) -> list[str]:
        return [labels[number] for retrieval, labels in searched for number in retrieval.search(text)]

    if options.json:
        serve_json(SearchLine, lambda line: {"operations": found(line.text)}, lambda error: {"operations": []})
        return 0
    for text in [" ".join(options.words)] if options.words else sys.stdin:
        print(printable("\n".join(found(text[:LONGEST_REQUEST]))), flush=True)
    return 0
