"""What needs both the site and its records: the procedure for an alarm, and its picture."""

from knowledge.base.wording import Joined, Phrase, language_of, say
from knowledge.evidence import evidence_for
from knowledge.pages import Citation
from tools.alarm_search import AlarmSearch
from tools.arguments.alarms import AlarmScope
from tools.arguments.cameras import Scope
from tools.arguments.filters import TypeFilter
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import alarm_line, bullets, type_name


@tool("knowledge")
def get_alarm_procedure(
    context: Context, alarms: AlarmScope = None, cameras: Scope = None, types: TypeFilter = None
) -> Result:
    """Find in the documents what to do about an alarm that has gone off, and whom to tell. By default the latest."""
    search = AlarmSearch(context, ids=alarms) if alarms else AlarmSearch(context, cameras=cameras, types=types)
    alarm, filters = next(iter(search.found() if context.site.alarms or not types else []), None), search.described()
    if not alarm and not types:
        return Result(Phrase("alarms.count", count=0, filters=filters))
    kind, language = alarm.types[0] if alarm else "".join(list(types or ())[:1]), language_of(context.typed)
    about = Phrase(f"procedure.{kind}") if isinstance(type_name(kind), Phrase) else kind
    rows, citations = [], list[Citation]()
    for topic in ("steps", "reporting"):
        question = say(Phrase(f"procedure.{topic}_question", about=about), language)
        evidence = evidence_for(question, context.services.search, context.source, with_manual=False)
        answer = evidence.citations[:1] + [citation for citation in evidence.citations[1:2] if citation.continues]
        source = answer and Phrase("reply.source", file=answer[0].title, page=answer[0].page)
        finding = (
            Phrase("procedure.none")
            if not source
            else source
            if evidence.sure
            else Phrase("procedure.closest", source=source)
        )
        rows.append(Joined([Phrase(f"procedure.{topic}"), finding], ": "))
        citations += [citation for citation in answer if citation.quote not in [cited.quote for cited in citations]]
    heading = alarm_line(alarm, context.site) if alarm else Phrase("alarms.count", count=0, filters=filters)
    return Result(bullets(heading, rows), about=[alarm.id] if alarm else [], citations=citations)
