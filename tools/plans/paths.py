"""Which calls lead to the one that is wanted. It follows from the graph alone; nothing is called here."""

from collections.abc import Collection
from dataclasses import dataclass, field

from tools.imported.graph import search_input
from tools.imported.toolbox import System

DEEPEST = 3
FOR_SEARCH, FOR_EACH_STEP = 0.25, 0.15


@dataclass(frozen=True)
class Step:
    number: int
    sources: dict[str, Step] = field(default_factory=dict)
    """For an input, the listing from which its value is selected."""

    @property
    def length(self) -> int:
        return 1 + sum(source.length for source in self.sources.values())


def path_to(system: System, goal: int, given: Collection[str], has_target: bool) -> Step:
    """An input for which no chain can run is left to be asked for."""
    return _planned(system, [goal], set(given), has_target)


def _planned(system: System, trail: list[int], given: set[str], has_target: bool) -> Step:
    sources: dict[str, Step] = {}
    for wanted in system.operations[trail[-1]].inputs:
        options: list[tuple[float, Step]] = []
        edges = system.nodes[trail[-1]].related("requires", wanted.name)
        for edge in edges if wanted.name not in given and len(trail) <= DEEPEST else ():
            if edge.other not in trail and (not options or edge.confidence + FOR_SEARCH > options[0][0]):
                step = _planned(system, [*trail, edge.other], given | set(sources), has_target)
                if _can_run(system, step, given | set(sources), has_target):
                    finds_by_name = has_target and search_input(system.operations[edge.other]) is not None
                    options.append((edge.confidence + FOR_SEARCH * finds_by_name - FOR_EACH_STEP * step.length, step))
                    options.sort(key=lambda option: -option[0])
        sources |= {wanted.name: options[0][1]} if options else {}
    return Step(trail[-1], sources)


def _can_run(system: System, step: Step, given: set[str], has_target: bool) -> bool:
    operation, context = system.operations[step.number], system.nodes[step.number].context
    by_name = search_input(operation) if has_target else None
    return all(
        f.name in given or f.name in step.sources or context.get(f.name) == "" or f is by_name
        for f in operation.inputs
        if f.required
    )
