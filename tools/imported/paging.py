"""Finding the next page of a reply."""

from typing import Any

from tools.imported.operation import Operation
from tools.imported.replies import items_of
from tools.imported.source import Values
from tools.imported.terms import pieces_of

MOST_PAGES = 20
HOLDERS = ("meta", "metadata", "paging", "pagination", "links", "result", "data")
CURSORS = {"cursor", "token", "continue", "marker", "after"}


def next_page(operation: Operation, values: Values, pages: list[Any], hint: str) -> Values | str | None:
    """The values that ask for it, or its address."""
    reply = pages[-1] if isinstance(pages[-1], dict) else {}
    notes = {
        "".join(pieces_of(name)): value
        for holder in (reply, *(reply.get(name) for name in HOLDERS))
        if isinstance(holder, dict)
        for name, value in holder.items()
    }
    inputs = {"".join(pieces_of(field.name)): field.name for field in operation.inputs if field.place != "header"}
    if isinstance(notes.get("next"), str) and notes["next"].startswith(("/", "?", "http")):
        return str(notes["next"])
    for key, name in inputs.items():
        if pieces_of(name)[-1:] and pieces_of(name)[-1] in CURSORS:
            cursor = notes.get(f"next{key}") or notes.get("nextcursor") or notes.get("next") or notes.get(key)
            if cursor and cursor != values.get(name):
                return values | {name: cursor}
    if not items_of(pages[-1:], hint):
        return None
    count = len(items_of(pages, hint))
    total = next((notes[key] for key in ("total", "totalcount", "totalresults", "count") if key in notes), 0)
    last_page = notes.get("totalpages") or notes.get("pages")
    has_more = (isinstance(total, int) and total > count) or (isinstance(last_page, int) and last_page > len(pages))
    if has_more or notes.get("hasmore") is True:
        if "page" in inputs:
            return values | {
                inputs["page"]: notes["page"] + 1 if isinstance(notes.get("page"), int) else len(pages) + 1
            }
        for key in inputs.keys() & {"offset", "skip", "start"}:
            return values | {inputs[key]: count}
    return None
