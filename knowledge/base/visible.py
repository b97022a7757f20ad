"""Keeping text from sites, documents and servers from reordering or hiding what stands around it."""

import re

INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f"  # control characters, but for tab and new line
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # marks, embeddings, overrides and isolates of direction
    "\u00ad\u180e\u200b\u2060-\u2065\u206a-\u206f\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"  # of no width
)
LINE_BREAK = re.compile("[\u2028\u2029]")
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
# Words in such a script, with the spaces, joiners and figures that lie between them.
RIGHT_TO_LEFT_RUN = re.compile(f"[{_RIGHT_TO_LEFT}](?:[ 0-9\u200c\u200d-]*[{_RIGHT_TO_LEFT}])*")
# Left-to-right marks, since Qt's rich text looks into an isolate for the direction of its paragraph.
FENCED = "\u200e\\g<0>\u200e"


def without_invisible(text: str) -> str:
    """The joiners that Persian and emoji need are kept; they change no order."""
    return LINE_BREAK.sub(" ", INVISIBLE.sub("", text))


def displayable(text: str) -> str:
    """Hebrew or Arabic would draw the figures after it into its own direction, so it is fenced in. Idempotent."""
    if text.isascii() and text.isprintable():
        return text
    return RIGHT_TO_LEFT_RUN.sub(FENCED, without_invisible(text))
