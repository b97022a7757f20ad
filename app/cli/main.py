"""The `shiftmate` command. Each subcommand is imported only when it runs, so that the others start quickly."""

import argparse
import io
import pkgutil
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from knowledge.base.damage import Audience, untold_damage
from knowledge.base.wording import UserError
lazy from app.cli.console import tell  # `--help` does without pydantic.
lazy from app.home import data_folder

INTERRUPTED = 130


def _command(commands: Any, name: str, run: str, summary: str, **defaults: object) -> argparse.ArgumentParser:
    sub: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=summary)
    sub.set_defaults(run=run, **defaults)
    return sub


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="shiftmate", description="With no command, opens the window.")
    root.add_argument("--version", action="version", version=version("shiftmate"))
    root.set_defaults(run="window:window", site=None, no_shortcut=False, json=False, resume=False)
    commands = root.add_subparsers(title="commands", metavar="COMMAND")
    command = partial(_command, commands)

    chat = command("chat", "chat:chat", "chat in the terminal")
    chat.add_argument("--resume", action="store_true", help="carry on the last conversation")
    evaluate = command("eval", "evaluate:evaluate", "score labelled requests or shifts on a scratch practice site")
    evaluate.add_argument("requests", type=Path, help="a JSON-lines file")
    evaluate.add_argument(
        "--documents", nargs="+", type=Path, default=[], metavar="PATH", help="files or folders for the scratch library"
    )
    flags = command("flags", "flags:export", "export the flagged replies, as lines that eval reads")
    flags.add_argument("file", nargs="?", type=Path, help="default: standard output")
    drills = commands.add_parser("practice", help="raise alarms on the practice site").add_subparsers(required=True)
    alarm = _command(drills, "alarm", "practice:alarm", "raise one practice alarm; what is not named is random")
    alarm.add_argument("--type", help="such as fire, fall or no_helmet")
    alarm.add_argument("--camera", help="its id or name")
    flood = _command(drills, "flood", "practice:flood", "raise a flood of practice alarms, with a fire in it")
    for sub in (root, chat, evaluate, alarm, flood):
        default = None if sub is root else argparse.SUPPRESS
        sub.add_argument(
            "--site", type=Path, metavar="FILE", default=default, help="use a practice site seeded from FILE"
        )
    chat.add_argument("--no-shortcut", action="store_true", help="leave every decision to the model")

    ingest = command("ingest", "documents:ingest", "add files or folders to the library")
    ingest.add_argument("paths", nargs="+", type=Path)
    ingest.add_argument("--source", help='the source that they belong to, such as "site regulations"')
    ingest.add_argument("--replace", action="store_true", help="each is a new revision of the document of its name")
    _library_commands(command("library", "documents:show", "list or manage the library"))
    search = command("search", "documents:search", "find pages")
    search.add_argument("words", nargs="*", help="without any, one question is read from each line of input")
    search.add_argument("--source", help="search only this source")
    for sub in (chat, search):
        sub.add_argument("--json", action="store_true", help="answer each JSON line with one JSON line")

    _procedures_commands(command("procedures", "procedures:show_all", "list or keep the procedures for alarms"))

    model = command("model", "configure:model", "show the chat model, or fetch and use another")
    model.add_argument(
        "choice", nargs="?", help="auto, standard, light, starter, a GGUF file, a model folder, or a server's URL"
    )
    model.add_argument("--name", default="", help="of the model on the server; by default its first")
    model.add_argument("--key", action="store_true", help="ask for the server's API key")
    _add_certificate(model)
    _site_commands(command("site", "systems:show_site", "test the connection to the site, or connect another"))
    _tools_commands(command("tools", "systems:show_imports", "list or manage imported tools"))
    packs = commands.add_parser("pack", help="carry models to a machine without a network").add_subparsers(
        required=True
    )
    make = _command(packs, "make", "configure:make_pack", "put the small models, and those named, into one file")
    take = _command(packs, "import", "configure:import_pack", "take the models from such a file")
    for sub in (make, take):
        sub.add_argument("file", type=Path)
    make.add_argument("profiles", nargs="*", help="standard, light")

    setting = command("set", "configure:setting", "change a setting")
    setting.add_argument("name", choices=["language", "emergency-contact", "shifts", "qdrant"])
    setting.add_argument("value", help='"" restores the default')
    access = command("access", "configure:access", "show or change the role, the tool policy and the supervisor's PIN")
    access.add_argument("--set-pin", action="store_true", help="set the supervisor's PIN")
    access.add_argument("--role", choices=["viewer", "operator"], help="of this workstation")
    for option, effect in (
        ("allow", "needs no supervisor"),
        ("supervise", "needs a supervisor"),
        ("forbid", "nobody may use"),
    ):
        access.add_argument(f"--{option}", nargs="+", default=[], metavar="TOOL", help=f"a tool that {effect}")
    _log_commands(command("log", "logbook:show", "read or search the logbook, or write in it", words=[]))
    audit = command("audit", "records:audit", "export the audit record as CSV")
    audit.add_argument("file", nargs="?", type=Path, help="default: standard output")
    _report_commands(commands.add_parser("report", help="print a report, or save it as PDF or .xlsx"))
    command("trace", "records:trace", "show how the last reply came about")
    doctor = command("doctor", "upkeep:doctor", "check this workstation")
    doctor.add_argument("--bundle", type=Path, metavar="FILE", help="also write a zip file for support")
    for name, summary in (("backup", "copy all data into one file"), ("restore", "go back to the data in such a file")):
        command(name, f"upkeep:{name}", summary).add_argument("file", type=Path)
    return root


def _add_certificate(sub: argparse.ArgumentParser) -> None:
    sub.add_argument("--certificate", type=Path, metavar="FILE", help="trust the server's own certificate")


def _log_commands(log: argparse.ArgumentParser) -> None:
    command = partial(_command, log.add_subparsers(metavar="COMMAND"))
    search = command("search", "logbook:show", "show the lines that hold all of these words")
    search.add_argument("words", nargs="+")
    log.set_defaults(kind="all", since=None, until=None, last=50, json=False)
    for sub in (log, search):
        option = partial(sub.add_argument, default=argparse.SUPPRESS)
        option("--kind", help="written, alarms, changes, response, people or reminders")
        for end in ("since", "until"):
            option(f"--{end}", metavar="TIME", help="a date, or a date and time, such as 2027-03-09T06:00")
        option("--last", type=int, metavar="COUNT", help="how many lines; 50 by default")
        option("--json", action="store_true", help="one JSON object a line")
    add = command("add", "logbook:add", "write an entry")
    add.add_argument("text", nargs="+")
    add.add_argument("--for-next-shift", action="store_true", help="keep it in every handover until it is closed")
    command("open", "logbook:show_open", "show who has the desk, and the open notes and reminders")
    command("close", "logbook:close", "close a note, or end a reminder").add_argument("code")
    command("sign-in", "logbook:sign_in", "take the desk").add_argument("name", nargs="+")
    command("sign-off", "logbook:sign_off", "leave the desk")


def _report_commands(report: argparse.ArgumentParser) -> None:
    command = partial(_command, report.add_subparsers(metavar="REPORT", required=True))
    handover = command("handover", "report:report", "what the next shift must know", tool="get_handover")
    incident = command("incident", "report:report", "an incident; by default the latest", tool="get_incident_report")
    review = command("review", "report:report", "a period; by default the last seven days", tool="get_review")
    incident.add_argument("--alarms", nargs="+", metavar="ID")
    for sub in (handover, incident, review):
        sub.add_argument("--save", nargs="+", type=Path, default=[], metavar="FILE", help="a .pdf or an .xlsx")
        sub.add_argument("--language", choices=["en", "ko"])
        sub.add_argument("--site", type=Path, metavar="FILE", default=argparse.SUPPRESS, help="as for chat")
        sub.add_argument("--since", metavar="TIME", help='such as 2027-01-31 or "2027-01-31 06:00"')
    for sub in (incident, review):
        sub.add_argument("--until", metavar="TIME")
        sub.add_argument("--cameras", nargs="+", metavar="ID")
        sub.add_argument("--types", nargs="+", metavar="TYPE")


def _site_commands(site: argparse.ArgumentParser) -> None:
    command = partial(_command, site.add_subparsers(metavar="COMMAND"))
    connect = command("connect", "systems:connect_site", "use a real camera system, if it answers")
    connect.add_argument("kind", choices=["frigate", "motion"])
    connect.add_argument("url")
    connect.add_argument("--user", default="", help="the password is asked for")
    connect.add_argument(
        "--pictures", type=Path, metavar="FOLDER", help="where motion saves the pictures of its events"
    )
    _add_certificate(connect)
    command("practice", "systems:connect_site", "go back to the practice site", kind=None)


def _tools_commands(tools: argparse.ArgumentParser) -> None:
    command = partial(_command, tools.add_subparsers(metavar="COMMAND"))
    add = command("import", "systems:add_import", "take in the tools of another system")
    review = command("review", "systems:review", "list, or approve, the tools that claim to change nothing")
    for sub in (add, review, command("remove", "systems:remove_import", "remove an import and its secret")):
        sub.add_argument("name")
    origin = add.add_mutually_exclusive_group(required=True)
    origin.add_argument("--spec", type=Path, metavar="FILE", help="an OpenAPI file; needs --url")
    origin.add_argument("--mcp", metavar="URL_OR_COMMAND", help="an MCP server")
    origin.add_argument("--plugin", metavar="NAME", help="an installed plug-in")
    add.add_argument("--url", default="", help="where the system is")
    add.add_argument("--secret", action="store_true", help="ask for a key or token")
    add.add_argument("--secret-in", metavar="NAME", help="the header, or a command's variable, that takes it")
    add.add_argument("--user", default="", help="ask for this user's password")
    add.add_argument("--envelope", default="", metavar="FIELD", help="the field of a reply that holds its content")
    _add_certificate(add)
    review.add_argument("--approve", action="store_true", help="let them run without confirmation")
    review.add_argument("--except", dest="leave_out", nargs="+", default=[], metavar="TOOL")
    search = command("search", "systems:search", "find tools, with those that must come first")
    search.add_argument("words", nargs="*", help="without any, one request is read from each line of input")
    search.add_argument("--spec", type=Path, metavar="FILE", help="search this OpenAPI file, and not the imports")
    search.add_argument("--no-embedder", action="store_true", help="go by words and the graph alone")
    search.add_argument("--json", action="store_true", help="answer each JSON line with one JSON line")


def _procedures_commands(procedures: argparse.ArgumentParser) -> None:
    command = partial(_command, procedures.add_subparsers(metavar="COMMAND"))
    keep = command("keep", "procedures:keep", "keep the proposed section for a type, or another")
    for sub in (
        keep,
        command("show", "procedures:show", "print the steps, contacts and deadline for a type"),
        command("none", "procedures:drop", "record that no section applies to a type", keeps_none=True),
        command("release", "procedures:drop", "go back to what Shiftmate proposes", keeps_none=False),
    ):
        sub.add_argument("type", help="as listed: fire, fall, spill, …")
        sub.add_argument("--place", help="an area or a camera; by default, anywhere")
    keep.add_argument("--document", metavar="TITLE")
    keep.add_argument("--section", metavar="WORDS", help="of its heading")
    keep.add_argument("--page", type=int, help="where several sections have that heading")
    sections = command("sections", "procedures:sections", "list the sections of a document that could be kept")
    sections.add_argument("document", metavar="TITLE")
    sections.add_argument("words", nargs="*", help="only those that hold these")


def _library_commands(library: argparse.ArgumentParser) -> None:
    command = partial(_command, library.add_subparsers(metavar="COMMAND"))
    page = command("page", "documents:page", "print a page as it was read")
    page.add_argument("title")
    page.add_argument("number", type=int)
    command("remove", "documents:remove", "remove documents, with their earlier revisions").add_argument(
        "titles", nargs="+"
    )
    for name, summary in (
        ("release", "let the text of a document that needed a password be published and backed up"),
        ("withhold", "take such a release back"),
    ):
        command(name, "documents:release", summary, is_released=name == "release").add_argument("title")
    watch = command("watch", "documents:watch", "keep the library in step with a folder")
    watch.add_argument("folder")
    watch.add_argument("--source", help="the source that its documents belong to")
    command("unwatch", "documents:unwatch", "stop watching a folder; its documents stay").add_argument("folder")
    for name, role, summary in (
        ("publish", "publish", "share this library with other workstations"),
        ("join", "read", "read the library that another workstation publishes"),
    ):
        shared = command(name, "documents:share", summary, role=role)
        shared.add_argument("folder", type=Path, help="the shared folder")
        shared.add_argument("qdrant", help="the Qdrant server's URL")
    command("unshare", "documents:share", "go back to this workstation's own library and index", role=None)


def main() -> int:
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="replace")
    options = parser().parse_args()
    try:
        return int(pkgutil.resolve_name(f"app.cli.{options.run}")(options))
    except (UserError, OSError) as error:
        tell(f"shiftmate: {error}")
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        # Only after a chat does the operator read this. A window may have no terminal, and tells at its next start.
        audience: Audience = "operator" if options.run == "chat:chat" else "command"
        for damage in untold_damage(data_folder(), audience):
            tell(damage)
