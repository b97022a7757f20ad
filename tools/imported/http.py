"""Calling an operation of an OpenAPI file, at the address that the user gave."""

import base64
import json
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

import httpx

from knowledge.base.wording import problem
from tools.imported.functions import body_text
from tools.imported.openapi import FORM, MULTIPART
from tools.imported.operation import Input, Operation, Route
from tools.imported.paging import MOST_PAGES, next_page
from tools.imported.replies import error_in
from tools.imported.source import Source, Values
from tools.keychain import without_secrets
from tools.web import Answer, Web

RETRY_AFTER_S = (0.3, 1.0)
PASSING = (429, 502, 503, 504)


def credentials(source: Source, secret: str) -> tuple[str, str]:
    """The name and value of the header, query parameter or cookie."""
    if source.user:
        return "Authorization", f"Basic {base64.b64encode(f'{source.user}:{secret}'.encode()).decode()}"
    return source.key_place.name, source.key_place.prefix + secret


class HttpCaller:
    def __init__(self, source: Source, secret: str) -> None:
        self._source, self._secret = source, secret
        self._secrets = [secret, f"{source.user}:{secret}" if source.user else ""]
        self._web = Web(source.url, source.certificate, self._secrets)

    def close(self) -> None:
        self._web.close()

    def test(self) -> None:
        self._web.send("OPTIONS", self._web.address(""))

    def shown(self, operation: Operation, values: Values) -> str:
        url, headers, body = self._parts(operation, values)
        rows = [f"{operation.method} {url}", *(f"{name}: {value}" for name, value in headers.items())]
        return "\n".join(rows + ([] if body is None else [body_text(body)]))

    def call(self, operation: Operation, values: Values, is_safe: bool) -> list[Any]:
        pages: list[Any] = []
        url, headers, body = self._parts(operation, values)
        while True:
            answer = self._answer(operation, url, headers, body, is_safe)
            pages.append(without_secrets(_read(answer), self._secrets))
            if cause := error_in(pages[-1]):
                raise problem("system_error", cause=self._web.cause(cause))
            following = is_safe and (answer.next_link or next_page(operation, values, pages, self._source.envelope))
            if not following:
                return pages
            if len(pages) == MOST_PAGES:  # Part of a list would give a wrong "latest", or a wrong "none".
                raise problem("too_many_results", limit=MOST_PAGES)
            if isinstance(following, str):
                link = httpx.URL(url).join(following)
                if link.path.rstrip("/") != httpx.URL(url).path.rstrip("/"):  # Only this operation is known to be safe.
                    raise problem("other_host")
                url = str(link)
            else:
                url, headers, body = self._parts(operation, values := following)

    def _answer(self, operation: Operation, url: str, headers: dict[str, str], body: Any, is_safe: bool) -> Answer:
        headers = dict(headers)
        if self._secret:
            name, value = credentials(self._source, self._secret)
            place = "header" if self._source.user else self._source.key_place.place
            if place == "query":
                url = str(httpx.URL(url).copy_set_param(name, value))
            elif place == "cookie":
                headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), f"{name}={value}"]))
            else:
                headers[name] = value
        options = {} if body is None else _encoded(body, operation.media_type)
        options["headers"] = options.get("headers", {}) | headers
        answer = self._web.send(operation.method, url, **options)
        for pause in RETRY_AFTER_S if is_safe else ():
            if answer.status in PASSING:
                time.sleep(pause)
                answer = self._web.send(operation.method, url, **options)
        return self._web.checked(answer)

    def _parts(self, operation: Operation, values: Values) -> tuple[str, dict[str, str], Any]:
        path, query, cookies, headers = operation.path, list[tuple[str, str]](), list[str](), dict[str, str]()
        body: Any = dict(operation.fixed) if operation.has_body else None
        for field in operation.inputs:
            if field.name not in values:
                continue
            value = values[field.name]
            text = ",".join(text for _, text in _pairs(field, value))
            if field.place == "body":
                body = _placed(body, field.at, value)
            elif field.place == "query":
                query += _pairs(field, value)
            elif field.place == "cookie":
                cookies.append(f"{field.name}={quote(text, '')}")
            elif not text.strip(".") or (field.place == "header" and not (text.isascii() and text.isprintable())):
                raise problem("unsendable", name=field.name)  # ".." would climb out of the path.
            elif field.place == "path":
                path = path.replace(f"{{{field.name}}}", quote(text, ""))
            else:
                headers[field.name] = text
        headers |= {"Cookie": "; ".join(cookies)} if cookies else {}
        return self._web.address(path) + (f"?{urlencode(query)}" if query else ""), headers, body


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _pairs(field: Input, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and field.style in ("deep", "repeat"):
        yield from ((f"{field.name}[{k}]" if field.style == "deep" else k, _text(v)) for k, v in value.items())
    elif isinstance(value, list) and field.style in ("deep", "repeat"):
        yield from ((field.name, _text(item)) for item in value)
    else:
        yield field.name, field.style.join(map(_text, value)) if isinstance(value, list) else _text(value)


def _placed(holder: Any, at: Route, value: Any) -> Any:
    if not at:
        return value
    if isinstance(at[0], int):
        return [_placed(holder[0] if holder else None, at[1:], value)]
    return (holder or {}) | {at[0]: _placed((holder or {}).get(at[0]), at[1:], value)}


def _encoded(body: Any, media_type: str) -> dict[str, Any]:
    if media_type == MULTIPART and isinstance(body, dict):
        return {"files": {name: (None, _text(value)) for name, value in body.items()}}
    if media_type == FORM and isinstance(body, dict):
        return {"data": {name: _text(value) for name, value in body.items()}}
    content = json.dumps(body) if "json" in media_type else _text(body)
    return {"content": content.encode(), "headers": {"Content-Type": media_type}}


def _read(answer: Answer) -> Any:
    try:
        return json.loads(answer.content)
    except ValueError, RecursionError:
        return answer.text
