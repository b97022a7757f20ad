"""Reading and changing detection scenarios."""

from knowledge.base.wording import Phrase, problem
from tools.accounting.unused import unheeded
from tools.arguments.amounts import Lasting
from tools.arguments.cameras import Cameras, Scope
from tools.arguments.choices import Switch
from tools.arguments.filters import StateFilter
from tools.arguments.free_text import Description
from tools.arguments.scenarios import Scenarios, ScenarioScope
from tools.arguments.starts import Daily, StartsAt, scheduled
from tools.blocks import Table
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import MOST_ROWS, headers, value_text

FEW = 3


@tool("action", writes="new_scenario")
def add_scenario(context: Context, cameras: Cameras, description: Description) -> Result:
    """Add a detection scenario (시나리오), described in the operator's own words."""
    return Result(changes=[context.site.change(camera, "new_scenario", description) for camera in cameras])


@tool("action", writes="enabled")
def set_scenario_enabled(
    context: Context,
    scenarios: Scenarios,
    enabled: Switch,
    for_minutes: Lasting = None,
    starts_at: StartsAt = None,
    daily: Daily = False,
) -> Result:
    """Turn scenarios on or off."""
    changes = [context.site.change(scenario, "enabled", enabled, for_minutes=for_minutes) for scenario in scenarios]
    return Result(changes=scheduled(changes, starts_at, daily, context))


@tool("action", writes="deleted")
def delete_scenario(context: Context, scenarios: Scenarios) -> Result:
    """Delete scenarios."""
    return Result(changes=[context.site.change(scenario, "deleted", True) for scenario in scenarios])


@tool("meta")
def get_scenarios(
    context: Context, scenarios: ScenarioScope = None, cameras: Scope = None, states: StateFilter = None
) -> Result:
    """List scenarios, with their camera and whether they are running or paused."""
    if "enabled" not in context.services.site.writable:
        raise problem("site_lacks", field=Phrase("field.enabled"))
    found = [
        s
        for s in context.site.live_scenarios
        if (s.id in scenarios if scenarios else not cameras or s.camera in cameras)
    ]
    wanted = {state == "running" for state in states or () if state in ("running", "paused")}
    filtered = len(wanted) == 1 and len(found) > 1
    if filtered:
        found = [scenario for scenario in found if scenario.enabled in wanted]
    columns = ["scenario", "camera", "state", *["description"] * (len(found) <= FEW)]
    rows = [
        [s.label, context.site.camera_of(s.id).label, value_text("enabled", s.enabled), s.description][: len(columns)]
        for s in found[:MOST_ROWS]
    ]
    heading = Phrase(
        "scenarios.matching" if filtered else "scenarios.count",
        count=len(found),
        state=value_text("enabled", True in wanted),
    )
    facts = [scenario.model_dump(include={"id", "name", "camera", "enabled"}) for scenario in found[:MOST_ROWS]]
    note = unheeded(context, camera=cameras or scenarios, area=cameras or scenarios)
    table = Table(headers(*columns), rows, title=heading, unlisted=len(found) - len(rows))
    return Result(note, facts, [scenario.id for scenario in found], blocks=[table])
