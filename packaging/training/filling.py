"""Filling in the blanks of one conversation, at one invented site."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from noise import with_fitting_particle, with_noise, with_slip
from sites import BLANKS, Group, InventedSite, Name

from knowledge.base.wording import Language
from tools.language.drafts import TYPES
from tools.sites.alarms import number_in
from tools.sites.site import Named

PIECE = re.compile(r"(\{[a-z]+\d\}|[«»⟦⟧])")
CASES: dict[Callable[[str], str], float] = {str: 12, str.lower: 8, str.upper: 0.5}
ELSEWHERE = 0.04  # of the cameras named are ones that the site does not have


@dataclass(frozen=True)
class Filled:
    words: str
    meant: str = ""
    """The id or the type that the words stand for."""


@dataclass
class Typed:
    text: str = ""
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Where each blank first stands."""
    quotes: list[tuple[int, int]] = field(default_factory=list)
    things: list[tuple[int, int]] = field(default_factory=list)


class Filler:
    def __init__(self, site: InventedSite, language: Language, random: Random) -> None:
        self.site, self._language, self._random, self._lists = site, language, random, BLANKS[language]
        self.filled: dict[str, Filled] = {}
        self._groups = random.sample(site.groups, len(site.groups))

    @property
    def group(self) -> Group:
        """The one that `group1` and every pick belong to."""
        return self._groups[0]

    def type_out(self, template: str) -> Typed:
        random, typed, opened = self._random, Typed(), 0
        slips, lost_spaces = random.choice([0, 0, 0, 0.06, 0.15]), random.choice([0, 0, 0, 0.2, 0.5, 1])
        recase = random.choices(list(CASES), list(CASES.values()))[0]
        for piece in PIECE.split(template):
            start = len(typed.text)
            if piece in ("«", "⟦"):
                opened = start
            elif piece in ("»", "⟧"):
                (typed.quotes if piece == "»" else typed.things).append((opened, start))
            elif piece.startswith("{"):
                typed.text += recase(self._fill(piece[1:-1]).words)
                typed.spans.setdefault(piece[1:-1], (start, len(typed.text)))
            else:
                typed.text += recase(with_noise(with_fitting_particle(typed.text, piece), slips, lost_spaces, random))
        return typed

    def _fill(self, blank: str) -> Filled:
        """Two blanks never stand for the same thing."""
        for _ in range(20 * (blank not in self.filled)):
            filled = getattr(self, f"_{blank[:-1]}")(int(blank[-1]))
            if (filled.meant or filled.words) not in [other.meant or other.words for other in self.filled.values()]:
                break
        return self.filled.setdefault(blank, self.filled.get(blank) or filled)

    def _any(self, key: str) -> str:
        return str(self._random.choice(self._lists[key]))

    def _said(self, name: Name) -> str:
        is_korean = (self._language == "ko") != (self._random.random() < 0.03)
        return name[is_korean]

    def _shortened(self, thing: Named) -> str:
        random = self._random
        words, way = self._said((thing.name, thing.aliases[0])).split(), random.random()
        is_numbered = len(words) > 1 and len(words[-1]) == 1
        if way < 0.25 and len(words) > 1:
            words = words[-2:] if is_numbered else [random.choice([words[0], words[0], words[-1]])]
            words += [self._any("kinds_of_place")] if not is_numbered and random.random() < 0.3 else []
        elif way < 0.32 and is_numbered and self._language == "ko":
            words = [
                words[-1] + random.choice(["번", "번 ", "", "호 "] if words[-1].isdecimal() else ["", " "]) + words[-2]
            ]
        elif way < 0.32 and len(words[0]) > 6:
            words[0] = words[0][: random.randint(4, 5)]
        elif way < 0.39 and len(words[0]) >= (5 if words[0].isascii() else 3):
            words[0] = with_slip(words[0], random)
        runs_together = random.random() < (0.35 if not words[0].isascii() else 0.1 * is_numbered)
        return ("" if runs_together else " ").join(words)

    def _cam(self, _: int) -> Filled:
        camera, way = self._random.choice(self.site.snapshot.cameras), self._random.random()
        if way < ELSEWHERE:
            return Filled(self._said(self._random.choice(self.site.elsewhere)))
        if way < 0.09:
            return Filled(self._any("numbered_camera").replace("#", str(number_in(camera.id))), camera.id)
        return Filled(camera.id if way < 0.1 else self._shortened(camera), camera.id)

    def _area(self, _: int) -> Filled:
        if self._random.random() < ELSEWHERE:
            return Filled(self._said(self._random.choice(self.site.elsewhere)))
        area = self._random.choice(self.site.snapshot.areas)
        return Filled(self._said((area.name, area.aliases[0])), area.id)

    def _scn(self, _: int) -> Filled:
        scenario = self._random.choice(self.site.snapshot.scenarios)
        return Filled(scenario.id if self._random.random() < 0.04 else self._shortened(scenario), scenario.id)

    def _group(self, number: int) -> Filled:
        group = self._groups[(number - 1) % len(self._groups)]
        return Filled(self._said(group.stem).split()[-1], next(iter(group.members)))

    def _pick(self, _: int) -> Filled:
        target, pick = self._random.choice(list(self.group.members.items()))
        return Filled(pick[self._language == "ko"], target)

    def _alarm(self, _: int) -> Filled:
        alarm = self._random.choice(list(self.site.snapshot.alarms.by_id))
        unknown = str(self._random.randint(100, 9999))
        return Filled(self._random.choices([alarm, str(number_in(alarm)), unknown], [6, 14, 1])[0], alarm)

    def _amount(self, usual: list[int]) -> str:
        number = str(self._random.choice(usual) if self._random.random() < 0.75 else self._random.randint(1, 120))
        return str(self._lists["number_words"].get(number, number)) if self._random.random() < 0.08 else number

    def _num(self, _: int) -> Filled:
        return Filled(self._amount(list(range(5, 101, 5))))

    def _with_unit(self, key: str, usual: list[int]) -> str:
        amount = self._amount(usual)
        units = [
            unit for unit in self._lists[key] if amount.isdecimal() or unit[1:].startswith((" m", " se", "분", "초"))
        ]
        return str(self._random.choice(units)).replace("#", amount)

    def _sec(self, _: int) -> Filled:
        return Filled(
            self._any("slow") if self._random.random() < 0.12 else self._with_unit("sec", [2, 3, 5, 10, 15, 20, 30, 45])
        )

    def _dur(self, _: int) -> Filled:
        is_long = self._random.random() < 0.3
        return Filled(self._any("hours") if is_long else self._with_unit("minutes", [5, 10, 15, 20, 30, 40, 45, 90]))

    def _clock(self, _: int) -> Filled:
        hour, minute = self._random.randrange(1, 24), self._random.choice([10, 15, 20, 30, 30, 45, 50])
        is_late = hour >= 12
        parts = {
            "H": hour,
            "HH": f"{hour:02}",
            "h": hour % 12 or 12,
            "m": minute,
            "M": self._random.choice([minute, "00"]),
        }
        parts |= {
            "ap": "pm" if is_late else "am",
            "오후": "오후" if is_late else "오전",
            "저녁": "저녁" if is_late else "아침",
        }
        return Filled(self._any("clock").format_map(parts))

    def _past(self, _: int) -> Filled:
        return Filled(self._any("past"))

    def _day(self, _: int) -> Filled:
        return Filled(self._any("day"))

    def _type(self, _: int) -> Filled:
        kind = self._random.choice(TYPES)
        return Filled(self._random.choice(self._lists["types"][kind]), kind)

    def _name(self, _: int) -> Filled:
        random = self._random
        if self._language == "en":
            return Filled(random.choice(self._lists["names"].split()).replace("_", " "))
        return Filled(
            "".join(
                [random.choice(self._lists["surnames"].split()), *random.sample(self._lists["syllables"].split(), 2)]
            )
        )
