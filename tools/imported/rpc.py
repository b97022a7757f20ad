"""Splitting an endpoint whose body picks the operation into one tool for each."""

from itertools import product
from typing import Any

from tools.imported.operation import Operation, Schema
from tools.imported.schemas import Schemas
from tools.imported.terms import sense_of

# In the order in which they make up a name.
SELECTORS = ("service", "module", "resource", "method", "cmd", "command", "action", "operation", "op", "function")
MOST_VARIANTS = 2000


def split(whole: Operation, body: object, reply: object, schemas: Schemas) -> list[Operation]:
    """Nothing, for an ordinary endpoint."""
    schema, replies = schemas.followed(body), _alternatives(schemas.followed(reply))
    variants = [variant for option in _alternatives(schema) for variant in _variants(schema, option, schemas)]
    # One field called `method` among many endpoints may as well be a way to pay.
    is_entry_point = not sense_of(whole.path.rpartition("/")[2]).nouns or bool(
        schema.get("oneOf") or schema.get("anyOf")
    )
    if len(variants) < 2 or not is_entry_point:
        return []
    operations = []
    for fixed, variant in variants:
        name = ".".join(str(fixed[field]) for field in SELECTORS if field in fixed)
        own = [r for r in replies if _squashed(name) == _stem(schemas.followed(r))] or replies[: len(replies) == 1]
        shared = [field for field in whole.inputs if field.place != "body"]
        inputs = [field for field in schemas.body_inputs(variant) if field.at[:1] not in [(key,) for key in fixed]]
        if "jsonrpc" in variant["properties"]:  # Without an id it is a notification, which gets no reply.
            fixed = {"jsonrpc": "2.0", "id": 1} | fixed
            inputs = [field for field in inputs if field.at not in (("jsonrpc",), ("id",))]
        update = {
            "name": name,
            "summary": str(variant.get("summary") or ""),
            "description": str(variant.get("description") or ""),
            "fixed": fixed,
            "inputs": shared + inputs,
            "outputs": schemas.outputs(own[0]) if own else [],
            "claims_read_only": sense_of(name).effect == "read",
        }
        operations.append(whole.model_copy(update=update))
    return operations


def _alternatives(schema: Schema) -> list[Any]:
    return list(schema.get("oneOf") or schema.get("anyOf") or [schema])


def _variants(parent: Schema, option: Any, schemas: Schemas) -> list[tuple[dict[str, Any], Schema]]:
    common = {key: value for key, value in parent.items() if key in ("properties", "required")}
    variant = schemas.flat({"allOf": [common, option]})
    fields = {name: schemas.flat(variant["properties"][name]) for name in SELECTORS if name in variant["properties"]}
    choices = {name: [field["const"]] if "const" in field else field.get("enum") for name, field in fields.items()}
    discriminator = parent.get("discriminator")
    if isinstance(discriminator, dict) and discriminator.get("propertyName") in SELECTORS:
        mapped = [value for value, to in (discriminator.get("mapping") or {}).items() if to == option.get("$ref")]
        choices |= {discriminator["propertyName"]: mapped} if mapped else {}
    named = {name: values for name, values in choices.items() if values}
    combinations = zip(range(MOST_VARIANTS), product(*named.values()), strict=False) if named else ()
    return [(dict(zip(named, values, strict=True)), variant) for _, values in combinations]


def _squashed(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _stem(schema: Schema) -> str:
    return _squashed(schema.get("x-name", "")).removesuffix("response").removesuffix("result").removesuffix("reply")
