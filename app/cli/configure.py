"""`shiftmate model`, `set` and `access`."""

import tempfile
from argparse import Namespace
from pathlib import Path
from typing import get_args

from app.cli.console import ProgressLine, printable, read_secret
from app.home import Home, ModelServer
from knowledge.base.wording import Language, Phrase, problem, say
from tools.shifts import Shifts
lazy from app.assistant import Options, open_assistant
lazy from app.cli.systems import asked_secret, connections
lazy from app.models.catalogue import CHAT_PROFILES, ESSENTIAL_PROFILES, catalogued
lazy from app.models.choice import choose, load_or_fall_back
lazy from app.models.store import ModelStore
lazy from tools.builtin import governed_tools


def model(options: Namespace) -> int:
    home, store, progress = Home(), ModelStore(), ProgressLine()
    choice = options.choice
    if choice and "://" in choice:
        certificate = options.certificate and options.certificate.resolve()
        server = ModelServer(url=choice, model=options.name, has_key=options.key, certificate=certificate)
        connections().use_server(server, asked_secret("model") if options.key else "")
    if choice and "://" not in choice:
        chosen = "" if choice == "auto" else choice if choice in CHAT_PROFILES else str(Path(choice).resolve())
        if home.settings.server:
            connections().authorise()
        running = choose(home, chosen, store, progress.download)
    else:
        running = load_or_fall_back(home, store, progress.download, wait_for_download=False)
    running.chat.close()
    print(printable(running.notice("model.get_by_command")))
    print(printable(Phrase("model.folder", path=store.folder)))
    return 0


def make_pack(options: Namespace) -> int:
    for unknown in set(options.profiles) - set(CHAT_PROFILES):
        raise problem("bad_argument", name=unknown, cause=", ".join(CHAT_PROFILES))
    store, progress = ModelStore(), ProgressLine()
    models = [catalogued(profile) for profile in dict.fromkeys([*ESSENTIAL_PROFILES, *options.profiles])]
    for wanted in models:
        store.fetch(wanted, progress.download)
    with tempfile.TemporaryDirectory() as scratch:  # A start fits the ranking, and proves that the models load.
        home = Home(Path(scratch))
        home.update(model="starter")
        with open_assistant(home, store, Options(), progress.download):
            store.make_pack(options.file, models)
    return 0


def import_pack(options: Namespace) -> int:
    ModelStore().take_pack(options.file)
    return 0


def setting(options: Namespace) -> int:
    value = options.value
    if options.name == "language" and (value := value or None) not in (None, *get_args(Language)):
        raise problem("bad_argument", name="language", cause="en, ko")
    if options.name == "qdrant" and value and "://" not in value:
        value = str(Path(value).resolve())
    if options.name == "shifts":
        value = Shifts.parse(value) if value else Shifts()
    Home().update(**{options.name.replace("-", "_"): value})
    return 0


def access(options: Namespace) -> int:
    home = Home()
    rules = {"allowed": options.allow, "supervisor": options.supervise, "forbidden": options.forbid}
    named = {tool: rule for rule, tools in rules.items() for tool in tools}
    tools = governed_tools()
    for name in named:
        if name not in tools:
            raise problem("bad_argument", name=name, cause=Phrase("error.unknown_tool"))
    if options.set_pin or options.role or named:
        setup = connections()
        setup.authorise()
        setup.set_policy(options.role, named, _new_pin() if options.set_pin else None)
    policy = home.settings.access
    print(
        printable(
            Phrase("terminal.access", role=policy.role, pin=Phrase("value.on" if policy.pin_hash else "value.off"))
        )
    )
    for name in tools:
        print(f"  {name:24} {policy.rules.get(name, 'allowed')}")
    return 0


def _new_pin() -> str:
    pin = read_secret(say(Phrase("terminal.new_pin"), "en"))
    if read_secret(say(Phrase("terminal.repeat_pin"), "en")) != pin:
        raise problem("pins_differ")
    return pin
