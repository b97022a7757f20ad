"""The incident report and the review."""

from knowledge.base.wording import Phrase
from tools.alarm_search import AlarmSearch
from tools.arguments.alarms import AlarmScope
from tools.arguments.cameras import Scope, cameras_of
from tools.arguments.filters import TypeFilter
from tools.arguments.moments import Since, Until, moment_of
from tools.context import Context
from tools.declaration import Result, tool
from tools.desk.incident import find_incident
from tools.desk.incident_report import incident_blocks, incident_title
from tools.desk.review import Review
from tools.desk.review_report import review_blocks


@tool("meta")
def get_incident_report(
    context: Context,
    alarms: AlarmScope = None,
    cameras: Scope = None,
    types: TypeFilter = None,
    since: Since = None,
    until: Until = None,
) -> Result:
    """Write up one incident: its timeline, who did what, the steps taken and the duty to report."""
    incident = find_incident(context, alarms, cameras, types, since, until)
    if not incident:
        filters = AlarmSearch(context, None, cameras, types, since=since, until=until).described()
        return Result(Phrase("incident.none", filters=filters))
    return Result(
        title=incident_title(incident),
        blocks=incident_blocks(incident),
        about=[alarm.id for alarm in incident.alarms] or incident.cameras,
        arguments=incident.arguments,
    )


@tool("meta")
def get_review(
    context: Context, cameras: Scope = None, types: TypeFilter = None, since: Since = None, until: Until = None
) -> Result:
    """Review a period, by default seven days: alarm trends, false-alarm rate, response times and downtime."""
    ids = cameras and [camera.id for camera in cameras_of(context, cameras)]
    review = Review(context, ids, types, moment_of(since, context), moment_of(until, context))
    blocks = review_blocks(review, context.services.site.is_practice)
    return Result(title=Phrase("review.title"), blocks=blocks, about=ids or list(review.wolves))
