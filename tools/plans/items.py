"""The things in a reply: telling them apart, choosing among them, and wording them briefly."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any

from knowledge.base.bundled import bundled_table
from knowledge.base.files import fingerprint
from knowledge.terms import stem
from tools.imported.replies import Item
from tools.imported.terms import Term, pieces_of, stems_of, word_list

DEEPEST, MOST_FIELDS, LONGEST_VALUE, LONGEST_TEXT = 3, 7, 60, 1000
TOKEN_BUDGET, CHARACTERS_A_TOKEN = 700, 3
ID_FIELDS = ("id", "uuid", "uid", "key", "number", "fingerprint", "slug", "code", "name")


def fields_of(value: Any, name: str = "", depth: int = DEEPEST) -> Iterator[tuple[str, Any]]:
    """Each plain value, under the name that says most about it."""
    if isinstance(value, dict) and {"name", "value"} <= value.keys():
        yield str(value["name"]), value["value"]
    elif isinstance(value, dict | list) and depth:
        for key, inner in value.items() if isinstance(value, dict) else ((name, inner) for inner in value):
            yield from fields_of(inner, name if key == "name" and name else key, depth - 1)
    elif isinstance(value, str | int | float) and value != "":
        yield name, value


def id_in(item: Item, thing: str = "", wanted: str = "") -> Any:
    """The value for an input called `wanted` that names this sort of thing; None if there is none."""
    holder = item["metadata"] | item if isinstance(item.get("metadata"), dict) else item
    plain = {tuple(map(stem, pieces_of(k))): v for k, v in holder.items() if isinstance(v, str | int) and v != ""}
    own = tuple(map(stem, pieces_of(wanted)))
    usual = [key for name in ID_FIELDS for key in ((thing, stem(name)), (stem(name),))]
    return next((plain[key] for key in [own, own[-1:], *usual, (stem("value"),)] if key in plain), None)


def identity(item: Item, thing: str) -> str:
    found = id_in(item, thing)
    return fingerprint(item) if found is None else str(found)


def status_in(item: Item) -> str:
    return next((str(v) for name, v in fields_of(item) if word_list("states") & set(stems_of(name)[-1:])), "")


def moment_in(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) and value[4:5] == "-" else None
    except ValueError:
        return None
    return moment and (moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def oldest_first(items: Sequence[Item]) -> list[Item] | None:
    """By when they came about. None if nothing says: the order of a list, or of ids, is no evidence."""
    for beginning in bundled_table("api_words")["beginnings"].split():
        names = [name for name, _ in fields_of(items[0]) if stem(beginning) in stems_of(name)[:1] + stems_of(name)[-1:]]
        for name in names:
            values = [dict(fields_of(item)).get(name) for item in items]
            moments: list[Any] = [v if isinstance(v, int | float) and v > 1e8 else moment_in(v) for v in values]
            if all(moments) and len(set(map(type, moments))) == 1:
                return [items[place] for place in sorted(range(len(items)), key=moments.__getitem__)]
    return None


def terms_met(item: Item, terms: Sequence[Term]) -> frozenset[Term]:
    values = [value for _, value in fields_of(item) if not isinstance(value, bool) and not moment_in(value)]
    text = " ".join(map(str, values)).lower()
    # The digits inside a long id, such as a UUID, mean nothing.
    stems = {stem(piece) for v in values if not _is_opaque(str(v)) for piece in pieces_of(str(v))}
    return frozenset(t for t in terms if t.stems & stems or (not t.own.isascii() and t.own in text))


def _is_opaque(text: str) -> bool:
    return len(text) >= 12 and not text.lower().strip("0123456789abcdef-")


def meets(item: Item, conditions: Mapping[str, Any]) -> bool | None:
    """None if it lacks one of the fields."""
    fields = {tuple(stems_of(name)): str(value).lower() for name, value in fields_of(item)}
    found = [fields.get(tuple(stems_of(name.rpartition(".")[2]))) for name in conditions]
    return None if None in found else found == [str(value).lower() for value in conditions.values()]


def line_of(item: Item, thing: str, is_brief: bool = False) -> str:
    """A brief one has only the fields that say which it is, and none that tick."""
    if item.keys() == {"value"}:
        return " ".join(str(item["value"]).split())[:LONGEST_TEXT]
    own, fields = id_in(item, thing), dict(reversed(list(fields_of(item))))

    def interest(name: str) -> tuple[bool, bool]:
        is_dull = isinstance(fields[name], bool) or moment_in(fields[name]) or str(fields[name]).startswith("http")
        return not word_list("telling") & set(stems_of(name)), bool(is_dull)

    names = sorted((name for name in reversed(fields) if fields[name] != own), key=interest)[:MOST_FIELDS]
    names = [name for name in names if not (is_brief and any(interest(name)))]
    details = ", ".join(f"{name}: {' '.join(str(fields[name]).split())[:LONGEST_VALUE]}" for name in names)
    return " · ".join(filter(None, ["" if own is None else str(own), details])) or json.dumps(item)[:LONGEST_VALUE]


def compressed(items: Sequence[Item], thing: str) -> tuple[list[str], list[str]]:
    """Lines for as many as the budget allows, and the ids of all the rest."""
    rows = [line_of(item, thing) for item in items[:TOKEN_BUDGET]]
    count = sum(size <= TOKEN_BUDGET * CHARACTERS_A_TOKEN for size in accumulate(map(len, rows))) or 1
    return rows[:count], [identity(item, thing) for item in items[count:]]
