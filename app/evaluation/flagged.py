"""The lines whose replies were flagged, as cases that `eval` reads."""

from pathlib import Path

from app.agent.reply import Reply
from app.evaluation.cases import RequestCase
from app.evaluation.gist import Gist
from app.history import History, Typed
from knowledge.base.files import replacing
from knowledge.base.wording import language_of, problem

EARLIER_TURNS = 5


def flagged_lines(history: History) -> str:
    """JSON lines, the oldest first."""
    cases = [_case(history.lead_up(line, EARLIER_TURNS)) for line in history.flagged()]
    if not any(cases):
        raise problem("no_flags")
    return "".join(case.model_dump_json(exclude_defaults=True) + "\n" for case in cases if case)


def save_lines(lines: str, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(lines, encoding="utf-8")


def _case(turns: list[tuple[Typed, list[Reply]]]) -> RequestCase | None:
    """None if the flag has just been taken back, or its conversation deleted."""
    if not turns or not (flag := turns[-1][0].flag):
        return None
    *earlier, (line, replies) = turns
    # The report of a revert may have come between the line and its reply.
    reply = next((reply for reply in replies if reply.trace or not reply.outcomes), None)
    return RequestCase(
        id=f"flag-{line.id}",
        lang=reply.language if reply else language_of(line),
        group="flagged",
        turns=[str(typed) for typed, _ in turns],
        confirmed=[n for n, (_, then) in enumerate(earlier, 1) if any(r.confirmed and r.outcomes for r in then)],
        expect=flag.wanted,
        instead=Gist.of(reply) if reply else Gist(),
        remark=flag.remark,
    )
