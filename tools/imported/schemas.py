"""Making small, self-contained JSON schemas of those in a file, which may refer to each other in circles."""

from typing import Any
from urllib.parse import unquote

from knowledge.base.wording import problem
from tools.imported.operation import Collection, Input, Route, Schema

INPUT_DEPTH, OUTPUT_DEPTH, MOST_HOPS = 3, 4, 12
MOST_NODES_A_SCHEMA, MOST_STEPS = 400, 5_000_000
LONGEST_NOTE = 200
KEPT = (
    "type",
    "format",
    "enum",
    "const",
    "default",
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
)
ENVELOPES = ("data", "result", "results", "items", "response", "payload", "records", "content", "value")


class Schemas:
    def __init__(self, document: object) -> None:
        self._document, self._steps = document, 0

    def followed(self, node: object) -> Schema:
        """A reference to another file or host is never fetched: it stands for any value."""
        name = ""
        for _ in range(MOST_HOPS):
            if not isinstance(node, dict):
                break
            if not isinstance(reference := node.get("$ref"), str):
                return node | {"x-name": name} if name else node
            name, node = reference.rpartition("/")[2], self._document if reference.startswith("#") else None
            for part in reference.split("/")[1:]:
                key = unquote(part).replace("~1", "/").replace("~0", "~")
                if isinstance(node, list):
                    node = {str(place): item for place, item in enumerate(node)}
                node = node.get(key) if isinstance(node, dict) else None
        return {}

    def flat(self, node: object, hops: int = 0) -> Schema:
        """With allOf merged. Of alternatives, any one's fields are allowed and only the common ones required."""
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise problem("spec_too_complex")
        schema = dict(self.followed(node)) if hops < MOST_HOPS else {}
        parts = [self.flat(part, hops + 3) for part in schema.pop("allOf", None) or []]
        options = [self.flat(part, hops + 3) for key in ("oneOf", "anyOf") for part in schema.pop(key, None) or []]
        if options := [option for option in options if option.get("type") != "null"]:
            parts.append(_either(options))
        merged: Schema = {}
        for part in [*parts, schema]:
            properties = merged.get("properties", {}) | (part.get("properties") or {})
            merged = merged | part | {"properties": properties, "required": [*_required(merged), *_required(part)]}
        if isinstance(merged.get("type"), list):
            kinds = [kind for kind in merged["type"] if kind != "null"]
            merged["type"] = kinds[0] if len(kinds) == 1 else None
        return merged

    def small(self, node: object, depth: int, budget: list[int] | None = None) -> Schema:
        schema, budget = self.flat(node), budget or [MOST_NODES_A_SCHEMA]
        small = {key: schema[key] for key in KEPT if _is_plain(schema.get(key))}
        if small.get("type") not in ("string", "number", "integer", "boolean", "array", "object"):
            small.pop("type", None)
        small |= {key: str(schema[key])[:LONGEST_NOTE] for key in ("description", "x-name") if schema.get(key)}
        budget[0] -= 1 + len(schema["properties"])
        goes_on = depth > 0 and budget[0] > 0
        if schema["properties"]:
            fields = schema["properties"].items()
            small |= {"type": "object", "required": sorted(set(schema["required"]) & set(schema["properties"]))}
            small["properties"] = {str(k): self.small(v, depth - 1, budget) if goes_on else {} for k, v in fields}
        if "items" in schema:
            small |= {"type": "array", "items": self.small(schema["items"], depth - 1, budget) if goes_on else {}}
        if schema.get("additionalProperties"):
            small["additionalProperties"] = True
        return small

    def body_inputs(self, node: object, is_required: bool = True, at: Route = ()) -> list[Input]:
        """One for each field of an object. An envelope, such as JSON-RPC's `params`, is looked into."""
        schema = self.flat(node)
        fields = {str(name): self.flat(field) for name, field in schema["properties"].items()}
        if not fields:
            is_anything = not schema.get("type") or (schema["type"] == "object" and not is_required)
            return (
                [] if is_anything else [Input(name="body", required=is_required, shape=self.small(node, INPUT_DEPTH))]
            )
        inputs = []
        for name, field in fields.items():
            inner = self.flat(field.get("items")) if name == "params" and "items" in field else field
            if not at and name in ("params", "data", "payload", "args", "arguments") and inner["properties"]:
                inputs += self.body_inputs(inner, is_required, (name,) if inner is field else (name, 0))
            elif not field.get("readOnly"):
                shape = self.small(field, INPUT_DEPTH)
                inputs.append(Input(name=name, required=name in schema["required"], shape=shape, at=(*at, name)))
        return inputs

    def outputs(self, node: object, name: str = "", depth: int = OUTPUT_DEPTH) -> list[Collection]:
        schema = self.flat(node)
        is_list = "items" in schema
        thing = self.flat(schema["items"]) if is_list else schema
        fields = {str(key): self.flat(field) for key, field in thing["properties"].items()}
        names = [text for text in (name, thing.get("x-name")) if text and text not in ENVELOPES]
        own = Collection(names=names, is_list=is_list, fields={k: self.small(v, 1) for k, v in fields.items()})
        inner = [
            collection
            for key, field in fields.items()
            if depth and not is_list and (key in ENVELOPES or "items" in field)
            for collection in self.outputs(field, key, depth - 1 if key in ENVELOPES else 0)
            if collection.fields
        ]
        is_envelope = bool(inner) and "id" not in fields and bool(set(ENVELOPES) & set(fields))
        return inner if is_envelope else [own, *inner] if fields or is_list else []


def _required(schema: Schema) -> list[str]:
    required = schema.get("required")
    return [name for name in required if isinstance(name, str)] if isinstance(required, list) else []


def _is_plain(value: Any) -> bool:
    return all(isinstance(item, str | int | float) for item in (value if isinstance(value, list) else [value]))


def _either(options: list[Schema]) -> Schema:
    if len(options) == 1:
        return options[0]
    kinds = {str(option.get("type")) for option in options}
    values = [option.get("enum") or ([option["const"]] if "const" in option else []) for option in options]
    either: Schema = {"type": options[0].get("type")} if len(kinds) == 1 else {}
    either |= {"enum": [value for listed in values for value in listed]} if all(values) else {}
    if all(option["properties"] or option.get("type") in (None, "object") for option in options):
        either["properties"] = {}
        for option in options:
            for name, field in option["properties"].items():
                known = either["properties"].get(name)
                either["properties"][name] = field if known in (None, field) else {"anyOf": [known, field]}
        either["required"] = sorted(set.intersection(*(set(option["required"]) for option in options)))
    return either
