"""The picture of a camera or an alarm."""

from knowledge.base.wording import Phrase
from tools.arguments.alarms import PicturedAlarm
from tools.arguments.cameras import Scope
from tools.arguments.places import which_camera
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import full_label
from tools.sites.alarms import Alarm
from tools.sites.site import Camera


@tool("meta")
def get_snapshot(context: Context, alarms: PicturedAlarm = None, cameras: Scope = None) -> Result:
    """Show the picture of one alarm, or what one camera sees now."""
    site, ids = context.site, alarms or cameras or context.focus.ids
    thing = site.by_id.get(ids[0]) if len(ids) == 1 else None
    if not isinstance(thing, Camera | Alarm):
        raise which_camera(context, cameras)
    picture, name = context.services.site.picture(thing), full_label(thing.id, site)
    return Result(name if picture else Phrase("cameras.no_picture", name=name), about=[thing.id], picture=picture)
