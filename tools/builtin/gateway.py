"""The two tools through which a model reaches every imported one."""

from itertools import chain, zip_longest
from typing import Any

from knowledge.base.wording import Phrase
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import bullets
from tools.imported.toolbox import System
from tools.plans.errand import Intent, Scalar, Which
from tools.plans.runner import Runner

MOST_FOUND, MOST_INPUTS = 5, 8


@tool("meta", needs_site=False, is_ranked=False)
def search_tools(context: Context, query: str) -> Result:
    """Find tools of the other systems that are connected here."""
    by_system = [found_in(system, query) for system in context.services.toolbox.systems()]
    rows = [row for row in chain(*zip_longest(*by_system)) if row][: 2 * MOST_FOUND]
    return Result(bullets(Phrase("plan.tools", count=len(rows)), rows), facts=rows)


@tool("meta", needs_site=False, is_ranked=False)
def use_tool(
    context: Context,
    action: str,
    target: str = "",
    which: Which | None = None,
    conditions: dict[str, Scalar] | None = None,
    values: dict[str, Any] | None = None,
) -> Result:
    """Run a found tool. Name only the last step: ids are looked up from `target`, the operator's words for the thing.
    `conditions` are fields that it must have; `values` are inputs that the operator gave."""
    intent = Intent(action=action, target=target, which=which, conditions=conditions or {}, values=values or {})
    system, goal = context.services.toolbox.find(action)
    return Runner(system, goal, intent, context.errand, context.words, context.services.logbook.on_duty).run()


def found_in(system: System, query: str) -> list[str]:
    """One line each, with the inputs that are the operator's to give."""
    rows = []
    for number in system.retrieval.search(query, MOST_FOUND):
        operation, looked_up = system.operations[number], system.nodes[number].context
        inputs = sorted((f for f in operation.inputs if f.name not in looked_up), key=lambda f: not f.required)
        rows.append(f"{system.full_name(number)}({', '.join(f.name for f in inputs[:MOST_INPUTS])}): {operation.title}")
    return rows
