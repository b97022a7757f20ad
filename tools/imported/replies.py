"""Getting at what a reply holds: past its envelope, its pages, and an error that came with a 200."""

from collections.abc import Sequence
from typing import Any

from tools.imported.schemas import ENVELOPES

Item = dict[str, Any]
BAD_STATUSES = ("error", "fail", "failed", "failure")
MESSAGE_FIELDS = ("error_message", "message", "msg", "reason", "detail", "description", "error", "errors")


def error_in(reply: Any) -> str | None:
    """A thing with an id may well have a field called `error`; that is its state, and no failure of the call."""
    if not isinstance(reply, dict) or ("id" in reply and "jsonrpc" not in reply):
        return None
    has_failed = (
        reply.get("error")
        or reply.get("errors")
        or any(reply.get(flag) is False for flag in ("success", "ok"))
        or str(reply.get("status")).lower() in BAD_STATUSES
    )
    return message_in(reply) if has_failed else error_in(reply.get("result"))


def message_in(value: Any) -> str:
    if isinstance(value, dict):
        return next((message_in(value[name]) for name in MESSAGE_FIELDS if value.get(name)), str(value))
    return "; ".join(map(message_in, value)) if isinstance(value, list) else str(value)


def content_of(reply: Any, hint: str = "") -> Any:
    while isinstance(reply, dict) and ("id" not in reply or "jsonrpc" in reply or hint in reply):
        inner = [name for name in (hint, *ENVELOPES) if isinstance(reply.get(name), dict | list)]
        lists = [name for name, value in reply.items() if isinstance(value, list) and all(map(_is_item, value))]
        # Beside a count or a cursor, the one list is the content whatever it is called.
        is_page = len(lists) == 1 and not any(isinstance(v, str) and not _is_paging(k) for k, v in reply.items())
        if not inner and not is_page:
            return reply["result"] if "result" in reply and len(reply.keys() - {"jsonrpc", "id"}) == 1 else reply
        reply = reply[(inner or lists)[0]]
    return reply


def items_of(pages: Sequence[Any], hint: str = "") -> list[Item]:
    contents = [content_of(page, hint) for page in pages]
    things = [thing for content in contents for thing in (content if isinstance(content, list) else [content])]
    return [thing if isinstance(thing, dict) else {"value": thing} for thing in things if thing not in (None, "")]


def _is_item(value: Any) -> bool:
    return isinstance(value, dict)


def _is_paging(name: str) -> bool:
    return any(word in name.lower() for word in ("next", "prev", "cursor", "token", "status", "object", "kind"))
