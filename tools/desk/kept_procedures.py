"""The sections that a supervisor has kept. The logbook is their only record: the latest entry for each use holds."""

from dataclasses import asdict, dataclass

from knowledge.procedures.bookmark import Bookmark
from tools.desk.logbook import Entry, Logbook
from tools.sites.site import Camera

KEPT, KEPT_NONE, RELEASED = "procedure_kept", "procedure_none", "procedure_released"


@dataclass(frozen=True)
class Use:
    """A kind of event: anywhere, in one area, or at one camera."""

    kind: str
    area: str = ""
    camera: str = ""

    @classmethod
    def at(cls, kind: str, camera: Camera | None) -> Use:
        return cls(kind, camera.area, camera.id) if camera else cls(kind)

    @property
    def narrowest_first(self) -> list[Use]:
        uses = [Use(self.kind, camera=self.camera)] if self.camera else []
        return [*uses, *([Use(self.kind, self.area)] if self.area else []), Use(self.kind)]


@dataclass(frozen=True)
class Kept:
    use: Use
    bookmark: Bookmark | None
    """None says that no section applies."""
    entry: Entry


def kept_in(logbook: Logbook) -> dict[Use, Kept]:
    latest = {Use(**entry.data["use"]): entry for entry in reversed(logbook.entries(KEPT, KEPT_NONE, RELEASED))}
    return {
        use: Kept(use, Bookmark.model_validate(entry.data["bookmark"]) if entry.kind == KEPT else None, entry)
        for use, entry in latest.items()
        if entry.kind != RELEASED
    }


def record(logbook: Logbook, kind: str, use: Use, text: str, bookmark: Bookmark | None = None) -> None:
    data = {"use": asdict(use), "bookmark": bookmark and bookmark.model_dump(mode="json")}
    logbook.append(kind, text, camera=use.camera or None, data=data)
