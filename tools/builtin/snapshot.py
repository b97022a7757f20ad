"""The picture of a camera or an alarm."""

from knowledge.base.wording import Phrase
from tools.alarm_search import AlarmSearch
from tools.arguments.alarms import AlarmScope
from tools.arguments.cameras import Scope, which_camera
from tools.arguments.filters import PicturedAlarm
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import full_label
from tools.sites.alarms import Alarm
from tools.sites.site import Camera


@tool("meta")
def get_snapshot(
    context: Context, alarms: AlarmScope = None, cameras: Scope = None, only: PicturedAlarm = None
) -> Result:
    """Show the picture of one alarm, or what one camera sees now."""
    site = context.site
    thing: object = None
    if alarms or only:
        found = AlarmSearch(context, alarms, cameras).found()
        thing = next(iter(found[::-1] if only == "oldest" else found), None)
    elif len(ids := cameras or context.focus.ids) == 1:
        thing = site.by_id.get(ids[0])
    if not isinstance(thing, Camera | Alarm):
        raise which_camera(context)
    picture, name = context.services.site.picture(thing), full_label(thing.id, site)
    return Result(name if picture else Phrase("cameras.no_picture", name=name), about=[thing.id], picture=picture)
