"""What MCP tools and plug-ins have in common: a name, typed arguments, and a reply."""

import json
from typing import Any

from tools.imported.openapi import LONGEST_DESCRIPTION
from tools.imported.operation import Input, Operation, Schema
from tools.imported.schemas import INPUT_DEPTH, Schemas
from tools.imported.source import Values


def operation_of(name: str, description: str, takes: Schema, gives: Schema | None, is_read_only: bool) -> Operation:
    schemas = Schemas(takes)
    whole = schemas.flat(takes)
    return Operation(
        name=name,
        description=description.strip()[:LONGEST_DESCRIPTION],
        inputs=[
            Input(name=key, required=key in whole["required"], shape=schemas.small(shape, INPUT_DEPTH), at=(key,))
            for key, shape in whole["properties"].items()
        ],
        outputs=Schemas(gives).outputs(gives) if gives else [],
        claims_read_only=is_read_only,
    )


def call_text(place: str, operation: Operation, values: Values) -> str:
    return f"{place} {operation.name}\n{body_text(values)}"


def body_text(body: Any) -> str:
    """JSON with a line for each field."""
    if not (body and isinstance(body, dict)):
        return json.dumps(body, ensure_ascii=False)
    fields = (json.dumps({name: value}, ensure_ascii=False)[1:-1] for name, value in body.items())
    return "{" + ",\n ".join(fields) + "}"
