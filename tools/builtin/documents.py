"""Asking the library."""

from knowledge.base.wording import Joined, Phrase
from knowledge.evidence import evidence_for
from knowledge.status import status_of
from tools.arguments.documents import Query, Source
from tools.blocks import Table
from tools.context import Context
from tools.declaration import Result, tool
from tools.describe import MOST_ROWS, headers


@tool("knowledge", needs_site=False)
def search_documents(context: Context, query: Query, source: Source = None) -> Result:
    """Search the manuals and regulations: how to do something, what it means, procedures, limits, codes."""
    source = context.source or source
    evidence = evidence_for(query, context.services.search, source)
    key = (
        "disagree" if evidence.disagrees else "found" if evidence.sure else "closest" if evidence.citations else "none"
    )
    documents = [d for d in context.services.library.documents() if source in (None, d.source) and not d.is_manual]
    # "They do not say" must not be taken to cover what has not been read.
    is_partial = not evidence.sure and any(d.state in ("reading", "refining") or d.lacks_text for d in documents)
    notes = [source and Phrase("documents.limited", source=source), Phrase("documents.partial") if is_partial else None]
    text = Joined([Phrase(f"documents.{key}"), *notes], " ")
    return Result(text, citations=evidence.citations, sure=evidence.sure, disagrees=evidence.disagrees)


@tool("meta", needs_site=False)
def list_documents(context: Context) -> Result:
    """List the documents in the library."""
    documents = [document for document in context.services.library.documents() if not document.is_manual]
    rows = [[document.title, document.source, status_of(document)] for document in documents[:MOST_ROWS]]
    title, unlisted = Phrase("documents.count", count=len(documents)), len(documents) - len(rows)
    return Result(blocks=[Table(headers("document", "source", "state"), rows, title=title, unlisted=unlisted)])
