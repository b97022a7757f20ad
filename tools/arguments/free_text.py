"""Arguments that are the operator's own words, which our model can only quote from the line."""

from typing import Annotated

from pydantic import Field

from tools.context import Context
from tools.declaration import Question, Slot
from tools.language.drafts import Draft

LONGEST_TEXT = 500


def quotation(draft: Draft, context: Context) -> str | None:
    return " ".join(mark.value for mark in draft.marks("quote")).strip(' ,:"“”') or None


def quoted(question: str = "") -> Slot:
    return Slot(quotation, ("quote",), ask=(lambda _: Question(question)) if question else None, about="text")


def _owner(draft: Draft, context: Context) -> str | None:
    """None is whoever has the desk."""
    name = quotation(draft, context)
    if not name and "me" not in draft.terms():
        raise Question("which_owner")
    return name


Description = Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT), quoted("which_description")]
Reason = Annotated[str, Field(max_length=LONGEST_TEXT), quoted()]
Owner = Annotated[str | None, Slot(_owner, ("quote", "me"), about="text")]
WholeLine = Annotated[str, Slot(lambda _, context: context.line.text)]
EntryText = Annotated[str, quoted("which_entry")]
Name = Annotated[str, quoted("which_name")]
ReminderText = Annotated[str, quoted("remind_of_what")]
Sought = Annotated[str, Field(max_length=LONGEST_TEXT), quoted()]
