"""What a Frigate camera sees, or saw."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from knowledge.base.wording import problem
from tools.sites.alarms import Alarm
from tools.sites.frigate_api import FrigateApi
from tools.sites.frigate_labels import alarm_type
from tools.sites.site import Camera
from tools.web import Answer, Refused

IDS_PER_REQUEST = 100  # nginx takes an address of 8 kB.
SOUND_LEAD_S = 60  # The event of a sound is dated back by the camera's pre-capture, which is at most this.


def live_picture(api: FrigateApi, camera: Camera) -> bytes:
    """For a camera that has stopped, Frigate gives an old frame. Its statistics take 15 seconds to say so."""
    answer = api.call("GET", f"/{quote(camera.id, '')}/latest.jpg") if camera.online else None
    if not answer or answer.headers.get("x-frigate-offline") == "true":
        raise problem("no_live_picture", name=camera.label)
    return answer.content


def alarm_picture(api: FrigateApi, alarm: Alarm, review_id: str) -> bytes | None:
    item = _if_kept(api, f"/review/{quote(review_id, '')}")
    for event in _events_showing(api, alarm, item.json()) if item else ():
        for size in ("snapshot", "thumbnail"):  # Snapshots can be switched off.
            if picture := _if_kept(api, f"/events/{quote(event, '')}/{size}.jpg"):
                return picture.content
    return None


def _events_showing(api: FrigateApi, alarm: Alarm, item: dict[str, Any]) -> Iterator[str]:
    """No picture is better than a passer-by's for a fire."""
    ids = item["data"]["detections"]
    if len(alarm.types) == 1 or not alarm.is_grave:
        yield from ids
    else:
        for first in range(0, len(ids), IDS_PER_REQUEST):
            events = api.get("/event_ids", ids=",".join(ids[first : first + IDS_PER_REQUEST]))
            yield from (event["id"] for event in events if alarm_type(event["label"]) == alarm.types[0])
    # An item does not name the events of its sounds.
    if sounds := [label for label in item["data"].get("audio", ()) if alarm_type(label) == alarm.types[0]]:
        span = {"after": item["start_time"] - SOUND_LEAD_S} | ({"before": item["end_time"]} if item["end_time"] else {})
        yield from (event["id"] for event in api.get("/events", cameras=alarm.camera, labels=",".join(sounds), **span))


def _if_kept(api: FrigateApi, path: str) -> Answer | None:
    try:
        return api.call("GET", path)
    except Refused as refusal:
        if refusal.status == 404:
            return None
        raise
