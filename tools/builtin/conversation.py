"""Replies that touch neither the site nor the documents. They are worded here, so no model can claim anything."""

from typing import Literal

from knowledge.base.wording import Phrase
from tools.context import Context
from tools.declaration import Question, Result, tool
from tools.sites.site import SETTINGS


@tool("conversation")
def take_no_action(context: Context, reason: Literal["negated", "hypothetical", "report", "withdrawn"]) -> Result:
    """The operator says not to change something, only wonders, reports the past, or withdraws a request."""
    return Result(Phrase(f"talk.{reason}"), about=context.focus.ids)


@tool("conversation")
def decline_request(context: Context) -> Result:
    """No tool can do what is asked."""
    return Result(Phrase("talk.cannot"))


@tool("conversation")
def ask_what_to_change(context: Context) -> Result:
    """A change is wanted, but the operator has not said of which setting."""
    raise Question("which_setting", [Phrase(f"field.{setting}") for setting in SETTINGS])


@tool("conversation")
def small_talk(context: Context, topic: Literal["greeting", "thanks", "other"]) -> Result:
    """Nothing to do with the site or the documents."""
    return Result(Phrase(f"talk.{topic}"))
