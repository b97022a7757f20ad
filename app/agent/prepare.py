"""Prepare: the line with its marks, linked to the site as it is now, and the language to answer in."""

import re
from dataclasses import replace

from app.agent.turn import Memory, Turn
from knowledge.base.wording import HANGUL, Language, language_of
from knowledge.terms import STOP_WORDS
from tools.context import Context, Services
from tools.language.marks import NAMES, Line
from tools.language.scan import scan
from tools.plans.routing import with_system_marks
from tools.sites.lookout import Sight

FEWEST_ENGLISH_WORDS = 2


def prepare(text: str, memory: Memory, services: Services, sight: Sight, source: str | None = None) -> Turn:
    context = Context(
        services=services,
        site=sight.site,
        typed=text,
        earlier=memory.earlier,
        focus=memory.focus,
        source=source,
        trouble=sight.trouble,
        errand=memory.errand.next(),
    )
    line = with_system_marks(scan(text, sight.site, context.at_hand), services.toolbox.systems())
    language = _language(line, memory.language)
    return Turn(replace(context, line=line, language=language), memory, language)


def _language(line: Line, so_far: Language) -> Language:
    """A name counts for little: "how is 하역장 2 doing?" is English, and the answer "Dock 2" changes nothing."""
    rest = line.without(*NAMES)
    if HANGUL.search(line.text):
        english, korean = re.findall("[A-Za-z]{2,}", rest.lower()), re.findall("[가-힣]+", rest)
        # A Korean term may stand in an English sentence, but a Korean sentence ends in Korean.
        is_english = STOP_WORDS.intersection(english) and not re.search(r"[가-힣]\W*$", rest)
        return "en" if is_english and len(english) >= max(FEWEST_ENGLISH_WORDS, len(korean)) else "ko"
    return language_of(line.without(*NAMES, "duration"), so_far)
