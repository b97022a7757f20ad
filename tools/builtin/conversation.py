"""Replies that touch neither the site nor the documents. They are worded here, so no model can claim anything."""

from typing import Annotated, Literal, get_args

from knowledge.base.wording import Phrase
from tools.arguments.amounts import Unplaced
from tools.arguments.cameras import SomeCameras
from tools.arguments.filters import one_of
from tools.context import Context
from tools.declaration import Question, Result, tool
from tools.sites.site import SETTINGS

Why = Literal["negated", "hypothetical", "report", "withdrawn"]
Topic = Literal["greeting", "thanks", "other"]


@tool("conversation")
def take_no_action(context: Context, reason: Annotated[Why, one_of(*get_args(Why))] = "report") -> Result:
    """The operator says not to change something, only wonders, reports the past, or withdraws a request."""
    return Result(Phrase(f"talk.{reason}"), about=context.focus.ids)


@tool("conversation")
def decline_request(context: Context) -> Result:
    """No tool can do what is asked."""
    return Result(Phrase("talk.cannot"))


@tool("conversation")
def ask_what_to_change(context: Context, cameras: SomeCameras = None, amount: Unplaced = None) -> Result:
    """A change is wanted, but the operator has not said of which setting."""
    raise Question("which_setting", [Phrase(f"field.{setting}") for setting in SETTINGS], about="setting")


@tool("conversation")
def small_talk(context: Context, topic: Annotated[Topic, one_of(*get_args(Topic))] = "other") -> Result:
    """Nothing to do with the site or the documents."""
    return Result(Phrase(f"talk.{topic}"))
