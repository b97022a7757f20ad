"""Reading an OpenAPI 2 or 3 file. Its `servers` and `host` are ignored: the user says where the system is."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from knowledge.base.wording import problem
from tools.imported import rpc
from tools.imported.operation import Input, Operation, Schema
from tools.imported.schemas import INPUT_DEPTH, Schemas
from tools.imported.source import KeyPlace
from tools.imported.terms import sense_of

LARGEST_FILE_MB, MOST_OPERATIONS, DEEPEST = 50, 20_000, 200
LONGEST_DESCRIPTION = 600
METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
SEPARATORS = {"spaceDelimited": " ", "ssv": " ", "pipeDelimited": "|", "pipes": "|", "tsv": "\t"}
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


@dataclass(frozen=True)
class Api:
    operations: list[Operation]
    base_path: str = ""
    """Added to an address that has no path of its own."""
    key_place: KeyPlace | None = None


class _Loader(yaml.CSafeLoader):
    """OpenAPI is YAML 1.2, in which `on`, `no`, `12:30` and dates are text."""


_Loader.yaml_implicit_resolvers = {
    first: [
        (
            tag,
            re.compile("^(?:true|false)$", re.IGNORECASE)
            if tag.endswith("bool")
            else re.compile(f"(?!.*:)(?:{shape.pattern})", shape.flags),
        )
        for tag, shape in resolvers
        if not tag.endswith(("timestamp", "value"))
    ]
    for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
}


def read_api(path: Path) -> Api:
    if path.stat().st_size > LARGEST_FILE_MB * 10**6:
        raise problem("bad_spec", path=path, cause=problem("file_too_large", limit=LARGEST_FILE_MB))
    try:
        document = _parsed(path.read_bytes())
        if not (isinstance(document, dict) and document.keys() & {"openapi", "swagger"} and document.get("paths")):
            raise problem("not_openapi", path=path)
        return Api(_operations(document), _base_path(document), _key_place(document))
    except (yaml.YAMLError, ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
        raise problem("bad_spec", path=path, cause=" ".join(str(error).split())[:300]) from error


def _parsed(content: bytes) -> Any:
    with suppress(json.JSONDecodeError):  # YAML reads JSON too, but far more slowly.
        return json.loads(content)
    depth = 0
    for event in yaml.parse(content, _Loader):  # Building a very deep one would crash libyaml.
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST:
            raise problem("spec_too_complex")
    return yaml.load(content, _Loader)


def _operations(document: Schema) -> list[Operation]:
    schemas, operations = Schemas(document), list[Operation]()
    for path, entry in document["paths"].items():
        item = schemas.followed(entry) if path.startswith("/") else {}
        for method in METHODS:
            if isinstance(item.get(method), dict):
                inherited = {"consumes": document.get("consumes")} | item[method]
                operations += _read(path, method, inherited, item.get("parameters") or [], schemas)
        if len(operations) > MOST_OPERATIONS:
            raise problem("spec_too_complex")
    seen = Counter[str]()
    for operation in operations:
        name = re.sub(r"[^\w.-]+", "_", operation.name).strip("_")
        seen[name] += 1
        operation.name = name if seen[name] == 1 else f"{name}_{seen[name]}"
        operation.description = operation.description[:LONGEST_DESCRIPTION]
    return operations


def _read(path: str, method: str, details: Schema, shared: list[Any], schemas: Schemas) -> list[Operation]:
    parameters = map(schemas.followed, [*shared, *(details.get("parameters") or [])])
    by_place = {(parameter["in"], str(parameter["name"])): parameter for parameter in parameters if "in" in parameter}
    by_place = {("path", name): {"type": "string"} for name in re.findall(r"{(.+?)}", path)} | by_place
    inputs = [_input(place, name, p, schemas) for (place, name), p in by_place.items() if place != "body"]
    body = next(
        (p for (place, _), p in by_place.items() if place == "body"), schemas.followed(details.get("requestBody"))
    )
    media_type, body_schema = _content(body)
    if any(place == "formData" for place, _ in by_place):
        media_type = MULTIPART if details["consumes"] == [MULTIPART] else FORM
    answers = {str(status): answer for status, answer in (details.get("responses") or {}).items()}
    replies = (_content(schemas.followed(answers[s]))[1] for s in sorted(answers) if s[0] == "2" or len(answers) == 1)
    reply = next(filter(None, replies), None)
    name = str(details.get("operationId") or f"{method} {path}")
    is_get = method in ("get", "head", "options")
    operation = Operation(
        name=name,
        summary=str(details.get("summary") or "")[:200],
        description=str(details.get("description") or ""),
        tags=[str(tag) for tag in details.get("tags") or []],
        method=method.upper(),
        path=path,
        media_type=media_type,
        has_body=bool(body_schema),
        inputs=inputs + (schemas.body_inputs(body_schema, bool(body.get("required"))) if body_schema else []),
        outputs=schemas.outputs(reply) if reply else [],
        claims_read_only=is_get and not sense_of(path.rstrip("/").rpartition("/")[2]).is_command,
        deprecated=details.get("deprecated") is True,
    )
    return (rpc.split(operation, body_schema, reply, schemas) if body_schema else []) or [operation]


def _content(holder: Schema) -> tuple[str, Any]:
    """The media type and schema of a body, a reply or a parameter."""
    content = holder.get("content") or {"application/json": holder}
    media_type = min(content, key=lambda kind: ("json" not in kind, kind != "application/json", kind != FORM))
    return "application/json" if "*" in media_type else media_type, (content[media_type] or {}).get("schema")


def _input(place: Any, name: str, parameter: Schema, schemas: Schemas) -> Input:
    # OpenAPI 2 has the type on the parameter itself, and another default for lists.
    is_old, style = "type" in parameter, parameter.get("collectionFormat") or parameter.get("style", "")
    explodes = style == "multi" if is_old else parameter.get("explode", place == "query" and style in ("", "form"))
    shape = schemas.small(parameter if is_old else _content(parameter)[1], INPUT_DEPTH)
    return Input(
        name=name,
        place="body" if place == "formData" else place,
        required=place == "path" or parameter.get("required") is True,
        shape=shape | {"description": str(parameter.get("description") or "")[:200]},
        at=(name,) if place == "formData" else (),
        style="deep" if style == "deepObject" else "repeat" if explodes else SEPARATORS.get(style, ","),
    )


def _base_path(document: Schema) -> str:
    servers = [server.get("url", "") for server in document.get("servers") or []]
    path = document.get("basePath") or re.sub(r"^(?:[^/]*//)[^/]*", "", next(iter(servers), ""))
    return path.rstrip("/") if re.fullmatch(r"(?:/[\w.-]+)+/?", path) else ""


def _key_place(document: Schema) -> KeyPlace | None:
    schemes = document.get("securityDefinitions") or (document.get("components") or {}).get("securitySchemes") or {}
    for scheme in schemes.values():
        if scheme.get("type") == "apiKey":
            return KeyPlace(place=scheme["in"], name=scheme["name"], prefix="")
    return None
