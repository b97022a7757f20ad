"""Filling an operation's inputs from the intent, the operator's words, and what the situation settles."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

lazy import jsonschema  # Slow to import.

from knowledge.base.wording import problem
from knowledge.terms import stem
from tools.imported.graph import LABEL_MAPS
from tools.imported.operation import Input, Operation, Schema
from tools.imported.replies import Item
from tools.imported.source import Values
from tools.imported.terms import pieces_of, terms_in, word_list
from tools.language.words import Words, pattern

SECONDS_IN = {"second": 1, "sec": 1, "ttl": 1, "minut": 60, "min": 60, "hour": 3600, "day": 86400}
QUOTED = r"""["“'‘]([^"”'’]+)["”'’]"""


def spoken_values(operation: Operation, words: Words) -> Values:
    """What the words plainly give: `quantity 3`, `title "…"`, or one of a field's own choices."""
    values: Values = {}
    said = {word for term in terms_in(words.text) for word in ([term.own] if term.own.isascii() else term.alike)}
    for field in operation.inputs:
        name = r"[ _-]?".join(map(re.escape, pieces_of(field.name)))
        choices = [choice for choice in field.shape.get("enum", ()) if stem(str(choice).lower()) in said]
        gap = r"(?:[을를은는이가])?\s*(?:(?:to|of|is|as)\s+)?"
        value = rf"(?:{gap}{QUOTED}|\s*[:=]\s*(?:{QUOTED}|([^\s,]+))|{gap}(-?\d+(?:\.\d+)?)(?![\d-]))"
        if name and (found := re.search(rf"(?<!\w){name}{value}", words.text, re.IGNORECASE)):
            values[field.name] = next(filter(None, found.groups()))
        elif len(choices) == 1:
            values[field.name] = choices[0]
    wanting = [f for f in operation.inputs if f.required and f.name not in values and not _is_id(f)]
    quotes = [text for text in re.findall(rf"(?<!\w){QUOTED}", words.text) if text not in values.values()]
    numbers = [m.value for m in words.of("number") if m.role == "to"]
    for kinds, given in ((("string",), quotes), (("integer", "number"), numbers)):
        fitting = [f for f in wanting if f.shape.get("type") in kinds and not _role(f)]
        values |= {fitting[0].name: given[0]} if len(fitting) == len(given) == 1 else {}
    return values


def _is_id(field: Input) -> bool:
    return field.place == "path" or stem("".join(pieces_of(field.name)[-1:])) in word_list("identifiers") - {"name"}


def _role(field: Input) -> str:
    stems = set(map(stem, pieces_of(field.name)))
    is_moment = field.shape.get("format") == "date-time"
    roles = ("starts", "ends") if is_moment else ("authors", "remarks") if field.shape.get("type") == "string" else ()
    return next((role for role in roles if stems & word_list(role)), "")


def length_in(words: Words, now: datetime) -> timedelta | None:
    for clock in words.of("clock"):
        if clock.role == "until":
            return timedelta(seconds=(clock.value.next_after(now) - now).total_seconds())
    return next((timedelta(seconds=m.value) for m in words.of("duration") if m.role != "ago"), None)


def settled_value(field: Input, words: Words, now: datetime, is_change: bool, author: str = "") -> Any:
    """What need not be asked for; None otherwise."""
    role, length = _role(field), length_in(words, now) if is_change else None
    if role == "ends" and length:
        return _stamp(now + length)
    if length and field.shape.get("type") in ("integer", "number"):
        for unit in SECONDS_IN.keys() & set(map(stem, pieces_of(field.name))):
            return length.total_seconds() / SECONDS_IN[unit]
    reason = pattern("reason").search(words.text)
    if role == "remarks" and is_change and (field.required or reason):
        return reason["text"] if reason else words.text
    if not field.required:
        return None
    if is_change and role in ("starts", "authors"):
        return _stamp(now) if role == "starts" else author or "Shiftmate"
    return _default(field.shape)


def wants_length(field: Input) -> bool:
    return _role(field) == "ends"


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _default(shape: Schema) -> Any:
    return shape.get("const", shape.get("default", shape["enum"][0] if len(shape.get("enum", ())) == 1 else None))


def pairs_for(field: Input, item: Item) -> list[Item] | None:
    """A filter that matches exactly this thing's labels."""
    labels = next((item[name] for name in LABEL_MAPS if isinstance(item.get(name), dict) and item[name]), None)
    shapes, required = field.shape["items"]["properties"], field.shape["items"].get("required", ())
    flags = {name: shapes[name].get("default", False) for name in required if shapes[name].get("type") == "boolean"}
    key = "name" if "name" in shapes else "key"
    return labels and [{key: name, "value": value} | flags for name, value in labels.items()]


def checked_value(field: Input, value: Any) -> Any:
    """Of the type that the operation wants, and within its limits."""
    kind = field.shape.get("type")
    if isinstance(value, str) and kind not in (None, "string"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value.lower() if kind == "boolean" else value)
    if kind == "array" and not isinstance(value, list):
        value = [checked_value(field.model_copy(update={"shape": field.shape.get("items", {})}), value)]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if kind == "string" and isinstance(value, int | float) and not isinstance(value, bool):
        value = str(value)
    if error := jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(field.shape).iter_errors(value)):
        raise problem("bad_argument", name=field.name, cause=error.message[:200])
    return value
