"""An emergency: the call for help at once, and then the site's steps."""

import logging
from dataclasses import replace
from functools import partial

from knowledge.base.wording import Joined, Phrase, explained
from tools.arguments.incidents import Line, Place
from tools.blocks import Block, Heading, Items, Text
from tools.context import Context
from tools.declaration import Result, tool
from tools.desk import procedure_wording as worded
from tools.desk.alarm_groups import SAME_INCIDENT_WITHIN
from tools.desk.emergencies import EMERGENCY, Emergency, advice_for, open_emergencies
from tools.sites.site import Snapshot

log = logging.getLogger(__name__)
MOST_PLACES = 3


@tool("conversation")
def report_emergency(context: Context, cameras: Place = None, description: Line = "") -> Result:
    """Someone is hurt or in danger now, or a machine must stop at once."""
    site = context.site
    there = tuple(camera.id for camera in site.cameras if {camera.id, camera.area} & set(cameras or ()))
    emergency = Emergency(description, there, site.now)
    place = _place(there, site)
    call_for_help = Joined(
        [
            Phrase("emergency.at", place=place) if place else Phrase("emergency.title"),
            Phrase("emergency.call", contact=context.services.emergency_contact() or Phrase("emergency.no_contact")),
        ],
        " ",
    )
    said = Phrase("emergency.reported", description=description) if description and not place else None
    blocks = [Text(call_for_help, "emergency"), Text(Joined([said, Phrase("emergency.cannot")], " "), "note")]
    first = Result(blocks=blocks, emergency=emergency)
    return replace(first, sequel=partial(_with_steps, first, emergency, context))


def _place(cameras: tuple[str, ...], site: Snapshot) -> object:
    labels = [site.camera_of(camera).label for camera in cameras]
    areas = {site.camera_of(camera).area for camera in cameras}
    whole = [
        a.label for a in site.areas if areas == {a.id} and sum(c.area == a.id for c in site.cameras) == len(cameras)
    ]
    if whole and len(cameras) > 1:
        return whole[0]
    return Joined(labels, " / ") if 0 < len(labels) <= MOST_PLACES else None


def _with_steps(first: Result, emergency: Emergency, context: Context) -> Result:
    """Whatever fails here, the call for help stands."""
    result, troubles = first, list[Block]()
    try:
        camera = emergency.cameras[0] if len(emergency.cameras) == 1 else None
        logbook = context.services.logbook
        recent = (e for e in open_emergencies(logbook) if emergency.at - e.at < SAME_INCIDENT_WITHIN)
        if (emergency.description, camera) not in ((e.text, e.camera) for e in recent):  # Retry makes no second card.
            logbook.append(EMERGENCY, emergency.description, camera=camera)
    except Exception as error:
        log.warning("An emergency could not be logged", exc_info=True)
        troubles.append(Text(Phrase("emergency.not_logged", cause=explained(error)), "note"))
    try:
        result = _advised(first, emergency, context)
    except Exception as error:
        log.warning("The steps for an emergency could not be read", exc_info=True)
        troubles.append(Text(Phrase("emergency.not_read", cause=explained(error)), "note"))
    return replace(result, blocks=[*result.blocks, *troubles])


def _advised(first: Result, emergency: Emergency, context: Context) -> Result:
    site = context.site
    advice = advice_for(emergency, context.services.procedures, site, context.language)
    steps, first_aid, citations = list[Block](), list[Block](), []
    for guidance in advice.guidance:
        procedure = guidance.procedure
        assert procedure
        contacts = worded.numbers_beyond((step.text for step in procedure.steps), procedure.contacts)
        steps += [Heading(procedure.heading), *worded.step_blocks(procedure, site)]
        steps += [Items([contact.text for contact in contacts], title=Phrase("procedure.other_contacts"))] * bool(
            contacts
        )
        steps += [Text(caution, "note") for caution in worded.cautions(guidance)]
        citations += worded.sources_of(procedure, contacts)
    for substance, procedure in advice.first_aid.items():
        first_aid += [Heading(Phrase("emergency.first_aid", substance=substance)), *worded.step_blocks(procedure, site)]
        citations += procedure.sources
    if advice.elsewhere:
        steps.append(Items([p.heading for p in advice.elsewhere], title=Phrase("emergency.which")))
        citations += {(s.document, s.page): s for p in advice.elsewhere for s in p.sources[:1]}.values()
    blocks = [*first_aid, *steps] if "exposure" in emergency.kinds() else [*steps, *first_aid]
    return replace(first, blocks=[*first.blocks, *blocks], citations=citations)
