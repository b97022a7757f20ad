"""A question to the documents, and the source that it is limited to."""

import re
from typing import Annotated

from pydantic import Field

from knowledge.library import SITE_DOCUMENTS
from knowledge.query import FOLLOWS
from tools.context import Context
from tools.declaration import Slot
from tools.language.drafts import Draft
from tools.language.patterns import compiled


def _named(context: Context) -> tuple[str, re.Match[str]] | None:
    """As in "according to the site regulations"; a source's name by itself may be meant as plain words."""
    for source in sorted(context.services.library.sources(), key=len, reverse=True):
        name = r"\s*".join(map(re.escape, source.split()))
        found = compiled(rf"<in_source>{name}s?<end>|(?<![가-힣]){name}<source_after>").search(context.line.text)
        if found and source != SITE_DOCUMENTS:
            return source, found
    return None


def _query(draft: Draft, context: Context) -> str:
    text, named = context.line.text, _named(context)
    question = (named and text.replace(named[1][0], " ").strip(" ,:")) or text
    subject = context.focus.subject if "it" in draft.terms() else ""
    return f"{subject}{FOLLOWS}{question}" if subject else question


def _source(draft: Draft, context: Context) -> str | None:
    named = _named(context)
    return named[0] if named else None


Query = Annotated[str, Field(min_length=1), Slot(_query, ("it",))]
Source = Annotated[str | None, Slot(_source)]
