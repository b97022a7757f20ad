"""Which tool requires, precedes or complements which, worked out once from names and schemas."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from tools.imported.operation import Collection, Input, Operation, Schema
from tools.imported.terms import Effect, Sense, is_check, pieces_of, sense_of, stems_of, word_list

MOST_SOURCES = 16
BY_SHAPE, FEWEST_TELLING_FIELDS = 0.6, 3
EFFECT_OF_METHOD: dict[str, Effect] = {"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
LABEL_MAPS = ("labels", "tags", "dimensions", "attributes")


class Edge(BaseModel):
    kind: Literal["requires", "precedes", "complements"]
    other: int
    """`requires`: it gives an input. `precedes`: it checks this one. `complements`: it shows or removes the thing."""
    confidence: float
    input: str = ""


class Node(BaseModel):
    effect: Effect
    verb: str = ""
    thing: str
    """The stem of what it lists, reads or changes."""
    lists: list[str] = []
    """Other things that its reply lists."""
    context: dict[str, str] = {}
    """The inputs that come from an earlier result, each with the thing that it names; or from a default, with none.
    The rest are data, which the operator gives."""
    edges: list[Edge] = []

    def related(self, kind: str, input_name: str = "") -> list[Edge]:
        return [edge for edge in self.edges if edge.kind == kind and edge.input == input_name]


def build_graph(operations: Sequence[Operation]) -> list[Node]:
    nodes = [_node(operation) for operation in operations]
    sources: dict[str, dict[int, float]] = defaultdict(dict)
    by_thing = defaultdict(list)
    for number, (operation, node) in enumerate(zip(operations, nodes, strict=True)):
        by_thing[node.thing].append(number)
        for thing, confidence in _things_listed(operation, node):
            sources[thing][number] = max(confidence, sources[thing].get(number, 0))
    for number, thing in list(_listed_by_shape(operations, nodes)):
        sources[thing].setdefault(number, BY_SHAPE)
        nodes[number].lists += [] if thing in (nodes[number].thing, *nodes[number].lists) else [thing]
    for number, (operation, node) in enumerate(zip(operations, nodes, strict=True)):
        for field in operation.inputs:
            things = _things_named(field, operation, node)
            if thing := next((thing for thing in things if set(sources.get(thing, ())) - {number}), ""):
                node.context[field.name] = thing
                node.edges += _requirements(field, operation, sources[thing], operations) if field.required else []
            elif field.required and {"default", "const"} & set(field.shape):
                node.context[field.name] = ""
    for number, node in enumerate(nodes):
        if node.effect != "read":
            node.edges += _companions(number, by_thing, operations, nodes)
    return nodes


def _static(path: str) -> list[str]:
    return [part for part in path.split("/") if part and "{" not in part]


def _node(operation: Operation) -> Node:
    if not operation.is_rest:
        sense = sense_of(operation.name)
        effect = sense.effect or ("read" if operation.claims_read_only else "other")
        nouns = sense.nouns
        return Node(
            effect="read" if operation.claims_read_only else effect, verb=sense.verb, thing=nouns[-1] if nouns else ""
        )
    # In /lock/{id}, a lock is a thing.
    senses = [
        Sense("", None, tuple(stems_of(part))) if "{" in following and sense_of(part).is_command else sense_of(part)
        for part, following in pairwise([*operation.path.split("/"), ""])
        if part and "{" not in part
    ]
    last = senses[-1] if senses else sense_of("")
    effect = EFFECT_OF_METHOD.get(operation.method, "read" if operation.claims_read_only else "other")
    if last.is_command or (effect == "create" and last.effect == "read"):
        effect = last.effect or effect
    nouns = tuple(noun for sense in senses for noun in sense.nouns)
    return Node(effect=effect, verb=last.verb, thing=nouns[-1] if nouns else "")


def _things_listed(operation: Operation, node: Node) -> Iterator[tuple[str, float]]:
    if node.effect != "read" or operation.method in ("HEAD", "OPTIONS"):
        return
    lists = [collection for collection in operation.outputs if collection.is_list]
    is_one = operation.path.endswith("}") or (bool(operation.outputs) and not lists)
    nouns = [noun for part in _static(operation.path) for noun in sense_of(part).nouns] if operation.is_rest else []
    if not is_one:
        yield node.thing, 0.9 if lists else 0.7
        # In /books/popular and /authors/{id}/book_credits, it is books that are listed.
        yield from ((noun, 0.6 if _has_ids(lists) else 0.3) for noun in nouns[-2:-1] if _is_listed(noun, operation))
    elif "{" not in operation.path and _has_ids(operation.outputs):
        yield from ((noun, 0.4) for noun in nouns[-2:])
    for collection in lists:
        if any(collection.fields.get(name, {}).get("additionalProperties") for name in LABEL_MAPS):
            yield "labelled", 0.6 if collection is operation.outputs[0] else 0.3
        is_main = collection is operation.outputs[0] or not is_one
        yield from ((noun, 0.7 if is_main else 0.3) for name in collection.names for noun in sense_of(name).nouns[-1:])
        yield from ((thing, 0.3) for name in collection.fields for thing in _id_of(name)[:1])


def _listed_by_shape(operations: Sequence[Operation], nodes: Sequence[Node]) -> Iterator[tuple[int, str]]:
    """A list under any name is of the thing whose own fields it has: a `crew` with birthdays is of people."""
    fields: dict[str, set[str]] = defaultdict(set)
    for operation, node in zip(operations, nodes, strict=True):
        if node.effect == "read" and operation.path.endswith("}") and operation.outputs:
            fields[node.thing].update(operation.outputs[0].fields)
    owners = defaultdict(list)
    for thing, names in fields.items():
        for name in names:
            owners[name].append(thing)
    for number, operation in enumerate(operations):
        for collection in operation.outputs if nodes[number].effect == "read" else ():
            votes = Counter(thing for name in collection.fields for thing in owners[name] if len(owners[name]) <= 2)
            for thing, count in votes.most_common(1) if collection.is_list and _has_ids([collection]) else ():
                if count >= min(FEWEST_TELLING_FIELDS, max(2, len(collection.fields) // 4)):
                    yield number, thing


def _is_listed(noun: str, operation: Operation) -> bool:
    return not re.search(rf"{re.escape(noun)}\w*/{{[^/]+/[^/]+$", operation.path.lower()) or sense_of(
        operation.path.rpartition("/")[2]
    ).nouns[-1] in word_list("adjectives")


def _has_ids(collections: Sequence[Collection]) -> bool:
    return any(set(map(str.lower, collection.fields)) & word_list("identifiers") for collection in collections)


def _id_of(name: str) -> list[str]:
    """["order"] for orderId, [""] for id, and nothing for any other name."""
    stems = stems_of(name)
    return [stems[-2] if len(stems) > 1 else ""] if stems and stems[-1] in word_list("identifiers") else []


def search_input(operation: Operation) -> Input | None:
    """The one that takes a name or words to look for."""
    fitting = (f for f in operation.inputs if f.place in ("query", "body") and f.shape.get("type") in (None, "string"))
    return next(
        (
            field
            for field in fitting
            if set(stems_of(field.name)) <= word_list("searching") and "with" not in field.name
        ),
        None,
    )


def is_pairs(shape: Schema) -> bool:
    """A list of names and values, as a filter on labels is."""
    fields = set(shape.get("items", {}).get("properties", ()))
    return "value" in fields and bool(fields & {"name", "key"})


def _things_named(field: Input, operation: Operation, node: Node) -> list[str]:
    """What this input may be the id of, likeliest first."""
    if is_pairs(field.shape) and field.required:
        return ["labelled"]
    named = _id_of(field.name)
    if field.place == "path":
        before = _static(operation.path.partition(f"{{{field.name}}}")[0])
        own = [*filter(None, named)] or stems_of(field.name)[-1:]
        return [] if "enum" in field.shape else [*own, *(stems_of(before[-1])[-1:] if before else ())]
    if named == [""]:
        return [node.thing] if node.effect != "create" and field.required and not operation.is_rest else []
    return named if pieces_of(field.name)[-1:] != ["name"] and field.place != "header" else []


def _requirements(
    field: Input, operation: Operation, sources: dict[int, float], operations: Sequence[Operation]
) -> list[Edge]:
    """A source is better the more of the path it shares, and the less it needs itself."""
    before = operation.path.partition(f"/{{{field.name}}}")[0]
    known = set(re.findall(r"{(.+?)}", before))
    edges = []
    for number, confidence in sources.items():
        source = operations[number]
        needs = {other.name for other in source.inputs if other.required and other.place == "path"} - known
        if field.name not in {other.name for other in source.inputs if other.required} and not source.deprecated:
            is_parent = source.is_rest and source.path.rstrip("/") == before
            sureness = (
                1
                if is_parent
                else confidence
                * 0.7 ** len(needs)
                * (0.7 if known and known.isdisjoint(re.findall(r"{(.+?)}", source.path)) else 1)
            )
            edges.append(Edge(kind="requires", other=number, confidence=round(sureness, 2), input=field.name))
    return sorted(edges, key=lambda edge: (-edge.confidence, len(operations[edge.other].label)))[:MOST_SOURCES]


def _companions(
    number: int, by_thing: dict[str, list[int]], operations: Sequence[Operation], nodes: Sequence[Node]
) -> list[Edge]:
    operation, node, edges = operations[number], nodes[number], []
    for other in by_thing[node.thing]:
        name = operations[other].path.rpartition("/")[2] if operations[other].is_rest else operations[other].name
        ids = [thing for f in operations[other].inputs if f.required and (thing := nodes[other].context.get(f.name))]
        is_near = _static(operation.path)[:1] == _static(operations[other].path)[:1] or node.effect == "create"
        if other == number or not is_near or ids[-1:] != [node.thing]:
            continue
        if nodes[other].effect == "read" and is_check(name):
            about = set(stems_of(f"{name} {operations[other].title}"))
            if (
                about
                & set(stems_of(f"{operation.name} {operation.title}"))
                & (word_list("other") | word_list("delete"))
            ):
                edges.append(Edge(kind="precedes", other=other, confidence=0.9))
        elif nodes[other].effect == "read" or (nodes[other].effect, node.effect) == ("delete", "create"):
            shared = len(set(operation.path.split("/")) & set(operations[other].path.split("/")))
            closeness = shared / max(len(o.path.split("/")) for o in (operation, operations[other]))
            edges.append(Edge(kind="complements", other=other, confidence=round(0.5 + closeness / 2, 2)))
    return sorted(edges, key=lambda edge: -edge.confidence)[:MOST_SOURCES]
