"""The patterns in resources/language/grammar.toml."""

import re
from functools import cache
from typing import Any

from knowledge.base.bundled import bundled_table


def grammar() -> dict[str, Any]:
    return bundled_table("language/grammar")


def _expanded(expression: str) -> str:
    """With each <name> of another pattern written out."""
    return re.sub(r"(?<!\(\?P)<(\w+)>", lambda name: f"(?:{_expanded(grammar()['patterns'][name[1]])})", expression)


@cache
def compiled(expression: str) -> re.Pattern[str]:
    return re.compile(_expanded(expression), re.IGNORECASE)


def pattern(name: str) -> re.Pattern[str]:
    return compiled(f"<{name}>")
