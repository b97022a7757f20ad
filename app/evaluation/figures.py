"""The figures of a run."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from app.evaluation.playing import Scored


def figures(lines: Sequence[Scored]) -> dict[str, float]:
    """A line that could never be found right is counted apart, since it would only pull the shares down."""
    marks: dict[str, list[bool]] = defaultdict(list)
    for line in lines:
        if not line.label.is_open:
            parts = [f"right_{part}" for part in (line.label.lang, line.label.group) if part]
            for name in {"right", *parts}:
                marks[name].append(line.verdict == "right")
            marks["wrong_proposals"].append(line.label.is_wrongly_proposed(line.reply))
    shares = {name: round(statistics.fmean(values), 3) for name, values in sorted(marks.items())}
    apart = [line.verdict for line in lines if line.label.is_open]
    counts = {str(verdict): apart.count(verdict) for verdict in ("still_wrong", "to_review") if apart}
    median_ms = round(statistics.median(line.seconds for line in lines) * 1000, 1)
    return {"cases": len(lines), **shares, **counts, "median_ms": median_ms}
