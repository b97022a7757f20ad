"""Which scenarios the words mean: by name, by their camera, or by pointing back."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from tools.arguments.cameras import read_scope
from tools.context import Context, Reading
from tools.declaration import Question, Slot
from tools.language.words import lists_among
from tools.sites.site import Scenario, Snapshot


def _which_scenario(context: Context, among: Iterable[str] | None = None) -> Question:
    ids = set(_options(context.site) if among is None else among)
    return Question(
        "which_scenario", [scenario.label for scenario in context.site.live_scenarios if scenario.id in ids]
    )


def _read(reading: Reading) -> list[str] | None:
    context, words = reading.context, reading.words
    excluded = {target for mention in reading.take("scenario", roles=("except",)) for target in mention.value}
    named = reading.unused("scenario")
    named = next(iter(lists_among(words.text, [mention for mention in named if not mention.partial] or named)), [])
    reading.used.update(named, (mention for mention in words.of("scenario") if mention.partial))
    if named and all(len(mention.value) == 1 for mention in named):
        ids = [mention.value[0] for mention in named]
        own = {context.site.camera_of(target).id for target in ids}
        reading.used.update(m for m in words.of("camera") if m.partial or own & set(m.value))
        return ids
    cameras = read_scope(reading) if words.of("camera", "area") else None
    if named:
        ids = [target for mention in named for target in mention.value]
    elif cameras or (words.has("all") and "scenario" in words.values("noun")):
        ids = _options(context.site)
    else:
        ids = context.in_focus(Scenario)
    ids = [t for t in ids if t not in excluded and (not cameras or context.site.camera_of(t).id in cameras)]
    if len(ids) > 1 and not words.means_several:
        raise _which_scenario(context, ids)
    return ids or None


def _grounded(ids: list[str], context: Context) -> list[str]:
    named = [
        mention for mention in context.words.of("scenario") if mention.role != "except" and len(mention.value) == 1
    ]
    allowed = {mention.value[0] for mention in named}
    if not allowed.issuperset(ids) and not context.words.is_only_about_settings("scenario"):
        allowed.update(_read(Reading(context)) or [])
    if not allowed.issuperset(ids):
        raise _which_scenario(context)
    return list(dict.fromkeys(ids))


def _read_named(reading: Reading) -> list[str] | None:
    named = [target for mention in reading.take("scenario") if not mention.partial for target in mention.value]
    return named or (reading.context.in_focus(Scenario) if reading.words.has("pronoun") else None) or None


def _options(site: Snapshot) -> list[str]:
    return [scenario.id for scenario in site.live_scenarios]


Scenarios = Annotated[list[str], Field(min_length=1), Slot(_read, _which_scenario, _options, _grounded)]
ScenarioScope = Annotated[list[str] | None, Slot(_read_named, options=_options)]
