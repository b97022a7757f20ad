"""Naming who did something."""

from knowledge.base.wording import Phrase


def person(who: str) -> object:
    """The `who` of an entry or an audit record, as it is shown."""
    return who or Phrase("log.nobody")
