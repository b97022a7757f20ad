"""Reading a system's word on whether something may be done, and its state for whether it was."""

from typing import Any

from tools.audit import Status
from tools.imported.graph import Node
from tools.imported.replies import MESSAGE_FIELDS, Item
from tools.imported.source import Values
from tools.imported.terms import is_check, pieces_of, stems_of, terms_in, word_list
from tools.plans.items import fields_of, moment_in, status_in


def permits(reply: Item, verb: str = "") -> bool | None:
    """None if it does not say. With a verb, only a flag that speaks of it counts: `can_cancel`, `cancellable`."""
    for name, value in fields_of(reply):
        pieces = pieces_of(name)
        # `is_cancelled` tells a state, and gives no leave.
        is_leave = is_check(" ".join(piece for piece in pieces if piece != "is")) or (not verb and name == "value")
        is_about_verb = any(piece.startswith(verb) for piece in pieces) and not {"not", "non"} & set(pieces)
        if isinstance(value, bool) and is_leave and is_about_verb:
            return bool(value)
    return None


def reason_in(reply: Item) -> str:
    return next((str(reply[name])[:200] for name in MESSAGE_FIELDS if reply.get(name)), status_in(reply))


def judged(node: Node, verb: str, sent: Values, before: Item | None, after: Item | None) -> tuple[Status, str]:
    """`after` is None if the thing is no longer there."""
    if after is None:
        return ("applied" if node.effect == "delete" else "ignored" if node.effect == "create" else "accepted"), ""
    old, new = status_in(before or {}), status_in(after)
    detail = f"{old} → {new}" if old and old != new else new
    meant = {word for term in terms_in(verb) for word in term.stems}
    meant |= word_list("gone") if node.effect == "delete" else set()
    if new and new != old and meant.issuperset(stems_of(new)):  # "cancel requested" is not yet cancelled.
        return "applied", detail
    # A system may move a start that has just passed up to the present.
    shown = [_is_same(value, after[name]) for name, value in sent.items() if name in after and not _is_start(name)]
    if node.effect in ("create", "update") and (shown or node.effect == "create"):
        return ("applied" if all(shown) else "accepted" if any(shown) else "ignored"), detail
    return ("ignored" if node.effect == "delete" and before == after else "accepted"), detail


def _is_start(name: str) -> bool:
    return bool(word_list("starts") & set(stems_of(name)))


def _is_same(sent: Any, shown: Any) -> bool:
    if isinstance(sent, dict) and isinstance(shown, dict):
        return all(name in shown and _is_same(value, shown[name]) for name, value in sent.items())
    if isinstance(sent, list) and isinstance(shown, list):
        return len(sent) == len(shown) and all(any(_is_same(one, other) for other in shown) for one in sent)
    return bool(sent == shown or str(sent) == str(shown) or (moment_in(sent) and moment_in(sent) == moment_in(shown)))
