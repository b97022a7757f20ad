"""Text for the operator, kept apart from its language until it is shown."""

import errno
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from knowledge.base.bundled import RESOURCES, bundled_table
from knowledge.base.visible import displayable, without_invisible

Language = Literal["en", "ko"]
HANGUL = re.compile("[가-힣ㄱ-ㅣ]")


def language_of(text: str, otherwise: Language = "en") -> Language:
    """Any Hangul makes a text Korean; one without words, such as "30", has no language of its own."""
    if HANGUL.search(text):
        return "ko"
    return "en" if re.search("[A-Za-z]{2}", text) else otherwise


class Phrase:
    """An entry of resources/wording, named "section.key", with the values for its blanks."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values


class Joined:
    def __init__(self, parts: Iterable[object], separator: str = ", ") -> None:
        self.parts = [part for part in parts if part is not None]
        self.separator = separator


@dataclass(frozen=True)
class Bilingual:
    en: str
    ko: str

    def __post_init__(self) -> None:
        """Names from a site also reach JSON and CSV as data, without passing through `say`."""
        object.__setattr__(self, "en", without_invisible(self.en))
        object.__setattr__(self, "ko", without_invisible(self.ko))


def lines(*parts: object) -> Joined:
    return Joined(parts, "\n")


@cache
def wording(language: Language) -> dict[str, dict[str, str]]:
    """By section and key. Each topic has a file, and several may add to one section."""
    sections: dict[str, dict[str, str]] = {}
    for topic in (RESOURCES / "wording" / language).glob("*.toml"):
        for section, entries in bundled_table(f"wording/{language}/{topic.stem}").items():
            sections.setdefault(section, {}).update(entries)
    return sections


def say(thing: object, language: Language) -> str:
    """Every value passes through here, so none can reorder or hide its neighbours."""
    match thing:
        case Phrase():
            section, key = thing.key.split(".")
            template: str = wording(language)[section][key]
            return template.format_map({name: say(value, language) for name, value in thing.values.items()})
        case Joined():
            return thing.separator.join(say(part, language) for part in thing.parts)
        case Bilingual():
            return displayable(thing.ko if language == "ko" else thing.en)
        case UserError():
            return say(thing.phrase, language)
    return displayable(str(thing))


class UserError(Exception):
    """A failure whose cause the operator can be told."""

    def __init__(self, phrase: Phrase) -> None:
        super().__init__(phrase)
        self.phrase = phrase

    def __str__(self) -> str:
        return say(self.phrase, "en")


def problem(key: str, /, **values: object) -> UserError:
    return UserError(Phrase(f"error.{key}", **values))


def explained(error: Exception) -> UserError:
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return problem("disk_full")
    return error if isinstance(error, UserError) else problem("unexpected", cause=f"{type(error).__name__}: {error}")
