"""A larger model's sentence or two beside a quoted answer."""

from contextlib import suppress

from app.agent import prose
from app.agent.prompts import answer_prompt
from app.agent.reading_budget import affordable
from app.agent.turn import Turn
from app.models.chat import ChatModel, CutOff
from knowledge.base.visible import displayable
from tools.declaration import Call, Result


def written_answer(search: Call, result: Result, turn: Turn, model: ChatModel) -> str:
    """Empty unless it is finished, and all of it stands on one cited page."""
    services, pieces = turn.context.services, list[str | Call]()
    with turn.trace.step("larger model") as details:
        passages = "\n\n".join(affordable(result, services.library, model.reading_speed))
        with suppress(CutOff):
            pieces = list(model.respond(answer_prompt(search, passages), turn.stop))
        answer = displayable("".join(piece for piece in pieces if isinstance(piece, str))).strip()
        if not answer or turn.stop.is_set() or any(isinstance(piece, Call) for piece in pieces):
            return ""
        cited = {(citation.document, citation.page) for citation in result.citations}
        pages = [stored.page for document, number in cited for stored in services.library.pages.of(document, number)]
        grounds = ["\n".join([page.running, page.outline.table_header, page.text]) for page in pages]
        details["answer_shown"] = prose.is_borne_out(answer, grounds, services.tools)
        return answer if details["answer_shown"] else ""
