import json
import threading
import uuid
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import pymupdf

from app.connections import Connections
from app.models.catalogue import Model
from app.models.choice import Running
from knowledge.base.bundled import RESOURCES
from knowledge.base.wording import UserError
from tools.imported.source import Source


def quietly(*_):
    pass


class Chat:
    """One conversation."""

    def __init__(self, assistant):
        self.assistant, self.id = assistant, uuid.uuid4().hex

    def say(self, *lines):
        return [self.assistant.send(self.id, line) for line in lines][-1]

    def confirm(self, reply, pin=""):
        return self.assistant.decide(self.id, reply.proposal, True, pin)

    def do(self, line):
        return self.confirm(self.say(line))

    def value(self, target, field):
        return self.assistant.site.snapshot().value(target, field)

    def script(self, *steps):
        model = ScriptedModel(steps)
        self.assistant.use_model(Running(Model(profile="own", title="scripted", capable=True), model))
        return model


class ScriptedModel:
    """Each step is a list of calls and texts. It ignores the grammar, as a broken server might."""

    capable, reading_speed = True, 20

    def __init__(self, steps):
        self.steps, self.requests = list(steps), []

    def respond(self, request, stop):
        self.requests.append((request, list(request.messages)))
        yield from self.steps.pop(0) if self.steps else []

    def warm_up(self, messages, tools, stop):
        pass

    def close(self):
        pass


def import_api(home, name, spec, url, reviewed=True, secret="", **options):
    source = Source(kind="openapi", url=url, has_secret=bool(secret), **options)
    system = Connections(home).add_import(name, source, spec, secret)
    if reviewed:
        Connections(home).review(name, [o.name for o in system.operations if o.claims_read_only])


def changes_of(reply):
    return {(change.target, change.field): change.after for change in reply.changes}


def add(documents, *paths, **options):
    added = documents.jobs.add(paths, **options).result()
    documents.jobs.wait()
    return [entry if isinstance(entry, UserError) else documents.library.document(entry.id) for entry in added.values()]


def make_pdf(path, *pages, **options):
    with pymupdf.open() as document:
        for text in pages:
            document.new_page().insert_htmlbox(pymupdf.Rect(50, 50, 540, 790), text)
        document.save(path, garbage=4, deflate=True, **options)
    return path


def site_file(path, edit=lambda site: None):
    """The bundled site with its clock pinned at noon."""
    site = json.loads((RESOURCES / "practice-site.json").read_bytes())
    edit(site)
    path.write_text(json.dumps(site))
    return path


def with_500_cameras(site):
    for number in range(11, 501):
        names = {"id": f"cam-{number}", "name": f"Kiln {number}", "aliases": [f"소성로 {number}"]}
        site["cameras"].append(site["cameras"][0] | names)


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
