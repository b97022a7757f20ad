"""A question to the documents, and the source that it is limited to."""

import re
from typing import Annotated

from pydantic import Field

from knowledge.base.wording import UserError
from knowledge.library import MANUAL, SITE_DOCUMENTS
from tools.context import Context, Reading
from tools.declaration import Question, Slot
from tools.language.words import compiled


def known_sources(context: Context) -> list[str]:
    try:
        return context.services.library.sources()
    except UserError:  # A library that cannot be read must not keep an emergency from its answer.
        return []


def _named(context: Context) -> tuple[str, re.Match[str]] | None:
    """As in "according to the site regulations"; a source's name by itself may be meant as plain words."""
    for source in sorted(known_sources(context), key=len, reverse=True):
        name = r"\s*".join(map(re.escape, source.split()))
        found = compiled(rf"<in_source>{name}s?<end>|(?<![가-힣]){name}<source_after>").search(context.words.text)
        if found and source != SITE_DOCUMENTS:
            return source, found
    return None


def _read_query(reading: Reading) -> str:
    text, named = reading.take_span(0, len(reading.words.text)), _named(reading.context)
    return (named and text.replace(named[1][0], " ").strip(" ,:")) or text


def _read_source(reading: Reading) -> str | None:
    named = _named(reading.context)
    return named[0] if named else None


def _grounded(source: str, context: Context) -> str:
    sources = known_sources(context)
    for known in [*sources, MANUAL]:
        if known.casefold() == source.casefold():
            return known
    raise Question("which_source", sources, name=source)


Query = Annotated[str, Field(min_length=1), Slot(_read_query)]
Source = Annotated[str | None, Slot(_read_source, ground=_grounded)]
