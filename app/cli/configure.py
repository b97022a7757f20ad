"""`shiftmate model`, `set` and `access`."""

import tempfile
from argparse import Namespace
from pathlib import Path
from typing import get_args

from app.cli.console import ProgressLine, printable, read_secret
from app.home import Home
from knowledge.base.wording import Language, Phrase, problem, say
from tools.access import Access, hash_pin


def model(options: Namespace) -> int:
    from app.models.catalogue import CHAT_PROFILES
    from app.models.choice import load, load_or_fall_back
    from app.models.store import ModelStore

    home, store, progress = Home(), ModelStore(), ProgressLine()
    if options.choice:
        choice = options.choice
        chosen = "" if choice == "auto" else choice if choice in CHAT_PROFILES else str(Path(choice).resolve())
        running = load(chosen, store, progress.download)  # Only a model that loads is kept as the choice.
        home.update(model=chosen)
    else:
        running = load_or_fall_back(home.settings.model, store, progress.download, wait_for_download=False)
    print(printable(running.notice("model.get_by_command")))
    print(printable(Phrase("model.folder", path=store.folder)))
    return 0


def make_pack(options: Namespace) -> int:
    from app.assistant import Options, open_assistant
    from app.models.catalogue import CHAT_PROFILES, ESSENTIAL_PROFILES, catalogued
    from app.models.store import ModelStore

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
    from app.models.store import ModelStore

    ModelStore().take_pack(options.file)
    return 0


def setting(options: Namespace) -> int:
    value = options.value
    if options.name == "language" and (value := value or None) not in (None, *get_args(Language)):
        raise problem("bad_argument", name="language", cause="en, ko")
    if options.name == "qdrant" and value and "://" not in value:
        value = str(Path(value).resolve())
    Home().update(**{options.name.replace("-", "_"): value})
    return 0


def access(options: Namespace) -> int:
    from tools.builtin import builtin_tools

    home = Home()
    policy = home.settings.access
    rules = {"allowed": options.allow, "supervisor": options.supervise, "forbidden": options.forbid}
    named = {tool: rule for rule, tools in rules.items() for tool in tools}
    tools = builtin_tools()
    for name in named:
        if name not in tools or tools[name].kind == "conversation":
            raise problem("bad_argument", name=name, cause=Phrase("error.unknown_tool"))
    if options.set_pin or options.role or named:
        if policy.pin_hash:
            Access(lambda: policy).check_pin(read_secret(say(Phrase("terminal.pin"), "en")))
        elif options.supervise and not options.set_pin:
            raise problem("no_pin")
        pin_hash = _new_pin_hash() if options.set_pin else policy.pin_hash
        home.update(access={"role": options.role or policy.role, "rules": policy.rules | named, "pin_hash": pin_hash})
    policy = home.settings.access
    print(
        printable(
            Phrase("terminal.access", role=policy.role, pin=Phrase("value.on" if policy.pin_hash else "value.off"))
        )
    )
    for name, tool in tools.items():
        if tool.kind != "conversation":
            print(f"  {name:24} {policy.rules.get(name, 'allowed')}")
    return 0


def _new_pin_hash() -> str:
    pin = read_secret(say(Phrase("terminal.new_pin"), "en"))
    if read_secret(say(Phrase("terminal.repeat_pin"), "en")) != pin:
        raise problem("pins_differ")
    return hash_pin(pin)
