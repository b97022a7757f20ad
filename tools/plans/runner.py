"""Running a plan: list, select, check, and then the act itself, which is handed to the gate and not made here.

A run stops wherever the operator is needed. The next one replays it from the errand, and goes a step further.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

from knowledge.base.bundled import bundled_table
from knowledge.base.wording import Bilingual, Joined, Phrase, UserError, lines, problem
from tools.audit import Outcome
from tools.declaration import Question, Result
from tools.describe import bullets
from tools.imported.graph import is_pairs, search_input
from tools.imported.operation import Input
from tools.imported.replies import Item, items_of
from tools.imported.source import Values
from tools.imported.terms import sense_of
from tools.imported.toolbox import System
from tools.language.scan import scan
from tools.language.words import Words
from tools.plans import binding, verdicts
from tools.plans.errand import Asked, Errand, Intent
from tools.plans.items import compressed, id_in, identity, line_of, meets
from tools.plans.paths import Step, path_to
from tools.plans.selecting import Selector
from tools.sites.site import Change, Snapshot

SEND_REQUEST = "send_request"
"""What the access policy calls a change in an imported system."""
NO_SITE = Snapshot(name="", cameras=[])
MOST_IDS = 200


class _Ended(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


class Runner:
    def __init__(
        self, system: System, goal: int, intent: Intent, errand: Errand, words: Words, author: str = ""
    ) -> None:
        self._author = author
        self._system, self._goal, self._intent, self._errand, self._words = system, goal, intent, errand, words
        self._operation, self._node = system.operations[goal], system.nodes[goal]
        self._selector = Selector(system.name, intent, errand)
        self._verb = self._node.verb or sense_of(self._operation.name).verb
        self._ids: Values = {}
        self._notes: list[object] = []
        self._chosen: tuple[Item, str, int, Values] | None = None
        """The thing selected last, its sort, and the listing that it came from."""

    def run(self) -> Result:
        self._errand.intent, self._errand.asked = self._intent, None
        for unknown in self._intent.values.keys() - {field.name for field in self._operation.inputs}:
            raise problem("bad_argument", name=unknown, cause=Joined(field.name for field in self._operation.inputs))
        # An id counts only if the operator gave it: one that a model made up is looked up like any other.
        given = {
            name: value
            for name, value in self._intent.values.items()
            if not self._node.context.get(name) or str(value).lower() in self._words.text.lower()
        }
        self._ids = {name: value for name, value in given.items() if self._node.context.get(name)}
        try:
            values = self._values(path_to(self._system, self._goal, given, bool(self._selector.unmet)), given)
            return self._read(values) if self._node.effect == "read" else self._act(values)
        except _Ended as ended:
            return ended.result
        except UserError as error:
            raise UserError(Phrase("plan.failed", steps=self._told(Phrase("plan.cause", cause=error)))) from error

    def _told(self, *more: object) -> object:
        heading = Phrase("plan.heading", system=self._system.name, title=self._operation.title)
        return bullets(heading, [*self._notes, *more])

    def _values(self, step: Step, given: Values, is_last: bool = True) -> Values:
        operation, node = self._system.operations[step.number], self._system.nodes[step.number]
        values, is_change = dict[str, object](), node.effect != "read"
        for field in operation.inputs:
            value = given.get(field.name, self._ids.get(field.name) if field.required else None)
            if value is None and field.name in step.sources:
                is_innermost = is_last and field.name == list(step.sources)[-1]
                value = self._selected(field, node.context[field.name], step.sources[field.name], is_innermost)
            if value is None and not is_change and field is search_input(operation) and field.required:
                value = " ".join(term.spelling for term in self._selector.unmet) or None
            if value is None:
                value = binding.settled_value(field, self._words, self._errand.now, is_change, self._author)
            if value is None and field.required:
                value = self._answer(field)
            if value is not None:
                values[field.name] = binding.checked_value(field, value)
        if is_change and self._node.effect == "update" and not values.keys() - self._node.context.keys():
            self._ask_what_to_set()
        return values

    def _ask_what_to_set(self) -> None:
        if names := [field.name for field in self._operation.inputs if field.place == "body"]:
            raise Question("which_values", names=Joined(names[:20]), example=names[0])

    def _answer(self, field: Input) -> object:
        answer = self._errand.answers.get(field.name)
        if answer is not None and binding.wants_length(field):
            return binding.settled_value(field, scan(answer, NO_SITE), self._errand.now, True) or self._ask(field)
        return self._ask(field) if answer is None else answer

    def _ask(self, field: Input) -> object:
        options = {str(choice): str(choice) for choice in field.shape.get("enum", ())}
        self._errand.asked = Asked(field.name, options)
        key = "for_how_long" if binding.wants_length(field) else "which_value"
        name = Joined([field.name, field.shape.get("description") or None], ": ")
        raise Question(key, options, name=name, title=self._operation.title)

    def _selected(self, field: Input, thing: str, source: Step, is_last: bool) -> object:
        thing = self._system.nodes[source.number].thing if is_pairs(field.shape) else thing
        values = self._values(source, {}, is_last=False)
        items = self._look_up(source.number, values)
        if not items:
            raise _Ended(Result(self._told(Phrase("plan.nothing_there"))))
        leaves_words = self._node.effect == "read" and not self._operation.path.endswith("}")
        item = self._selector.one(items, thing, field.name, is_last and not (leaves_words and self._operation.is_rest))
        self._chosen = item, thing, source.number, values
        self._selector.remember([item], thing)
        self._notes.append(Phrase("plan.chose", line=line_of(item, thing, is_brief=True)))
        self._ids[field.name] = (
            binding.pairs_for(field, item) if is_pairs(field.shape) else id_in(item, thing, field.name)
        )
        return self._ids[field.name]

    def _look_up(self, number: int, values: Values) -> list[Item]:
        system, errand, operation = self._system, self._errand, self._system.operations[number]
        request = system.caller.shown(operation, values)
        if request not in errand.seen and system.is_read_only(number):
            errand.seen[request] = system.caller.call(operation, values, is_safe=True)
        if request not in errand.seen | errand.approved:
            warning = Phrase("warning.unreviewed")
            raise _Ended(
                self._proposal(number, values, "lookup", [warning], partial(self._send_lookup, number, values))
            )
        items = items_of((errand.seen | errand.approved)[request], system.source.envelope)
        self._notes.append(Phrase("plan.looked_up", label=operation.label, count=len(items)))
        return items

    def _read(self, values: Values) -> Result:
        thing, selector = self._node.thing, self._selector
        everything = self._look_up(self._goal, values)
        items = selector.narrowed([i for i in everything if meets(i, self._intent.conditions) is not False], thing)
        selector.remember(items, thing)
        rows, rest = compressed(items, thing)
        more = Joined([*rest[:MOST_IDS], "…" if len(rest) > MOST_IDS else None])
        notes = [Phrase("plan.unnarrowed", words=selector.unmet_words)] if selector.unmet and len(items) > 1 else []
        if items and meets(items[0], self._intent.conditions) is None:
            notes.append(Phrase("plan.unnarrowed", words=Joined(self._intent.conditions)))
        found = bullets(Phrase("plan.found", count=len(items)), rows, len(rows))
        return Result(
            Joined([self._told(*notes), lines(found, Phrase("plan.more", ids=more) if rest else None)], "\n\n")
        )

    def _act(self, values: Values) -> Result:
        warnings = [] if self._is_checked() or not self._is_conditional else [Phrase("warning.unchecked")]
        if self._selector.unmet and not self._chosen:
            self._notes.append(Phrase("plan.unused", words=self._selector.unmet_words))
        undoing = [e.other for e in self._node.related("complements") if self._system.nodes[e.other].effect == "delete"]
        if undoing:
            self._notes.append(Phrase("plan.removable", title=self._system.operations[undoing[0]].title))
        else:
            warnings.append(Phrase("warning.no_undo"))
        return self._proposal(self._goal, values, "request", warnings, partial(self._send, values))

    @property
    def _is_conditional(self) -> bool:
        return bool(self._intent.conditions) or self._words.has("condition")

    def _is_checked(self) -> bool:
        """Ends the run if the system, or the operator's condition, says no."""
        item = self._chosen[0] if self._chosen else {}
        checks = [(verdicts.permits(item, self._verb) if self._verb else None, item)]
        for edge in self._node.related("precedes")[:1]:
            if (values := self._known_values(edge.other, self._ids)) is not None:
                checks += [(verdicts.permits(reply), reply) for reply in self._look_up(edge.other, values)[:1]]
        is_met = meets(item, self._intent.conditions)
        for verdict, reply in [*checks, (is_met, item)]:
            if verdict is False:
                key = "plan.not_allowed" if is_met is not False else "plan.condition_unmet"
                raise _Ended(Result(self._told(Phrase(key, reason=verdicts.reason_in(reply) or "–"))))
        if is_allowed := any(verdict for verdict, _ in checks):
            self._notes.append(Phrase("plan.allowed"))
        # The system's leave answers "if you can", and no other condition.
        asks_only_leave = re.search(bundled_table("api_words")["if_possible"], self._words.text, re.IGNORECASE)
        return bool(is_met if self._intent.conditions else is_allowed and asks_only_leave)

    def _known_values(self, number: int, ids: Values) -> Values | None:
        """For a companion of the goal, which may have its own name for the id."""
        context = self._system.nodes[number].context
        by_thing = {self._node.context.get(name, self._node.thing): value for name, value in ids.items()}
        fields = [field for field in self._system.operations[number].inputs if field.required]
        values = {f.name: ids.get(f.name, by_thing.get(context.get(f.name, ""))) for f in fields}
        return None if None in values.values() else {f.name: binding.checked_value(f, values[f.name]) for f in fields}

    def _proposal(
        self,
        number: int,
        values: Values,
        field: Literal["request", "lookup"],
        warnings: list[Phrase],
        send: Callable[[Change], Outcome],
    ) -> Result:
        system, operation = self._system, self._system.operations[number]
        title, about = f"{system.name}: {operation.title}", self._chosen and line_of(*self._chosen[:2], is_brief=True)
        change = Change(
            target=system.full_name(number),
            field=field,
            before=about,
            after=system.caller.shown(operation, values),
            label=Bilingual(title, title),
            tool=SEND_REQUEST,
        )
        return Result(self._told() if self._notes else None, changes=[change], warnings=warnings, send=send)

    def _send_lookup(self, number: int, values: Values, change: Change) -> Outcome:
        try:
            pages = self._system.caller.call(self._system.operations[number], values, is_safe=False)
        except UserError as error:
            return _failure(change, error)
        self._errand.approved[str(change.after)] = pages
        return Outcome(change=change, status="accepted")

    def _send(self, values: Values, change: Change) -> Outcome:
        """Once, and never again: it may have landed."""
        try:
            pages = self._system.caller.call(self._operation, values, is_safe=False)
        except UserError as error:
            return _failure(change, error)
        replies, thing, ids = items_of(pages, self._system.source.envelope), self._node.thing, self._ids
        if self._node.effect == "create" and replies and id_in(replies[0], thing) is not None:
            self._selector.remember(replies[:1], thing)
            ids = {name: value for name, value in ids.items() if self._node.context[name] != thing}
            ids[""] = id_in(replies[0], thing)
        before = self._chosen[0] if self._chosen and self._chosen[1] == thing else None
        with suppress(UserError, _Ended):
            sent = {name: value for name, value in values.items() if name not in self._ids}
            status, detail = verdicts.judged(self._node, self._verb, sent, before, self._read_back(ids))
            name = f"{ids['']} {detail}".strip() if "" in ids else detail
            return Outcome(change=change, status=status, detail=name)
        return Outcome(change=change, status="accepted", detail=line_of(replies[0], thing) if replies else "")

    def _read_back(self, ids: Values) -> Item | None:
        """None if the thing is gone. Raises if there is no read-only way to tell."""
        system, thing = self._system, self._node.thing
        self._errand.seen.clear()
        for edge in self._node.related("complements"):
            if system.is_read_only(edge.other) and (values := self._known_values(edge.other, ids)):
                try:
                    return next(iter(self._look_up(edge.other, values)), None)
                except UserError as error:
                    if error.phrase.values.get("status") in (404, 410):
                        return None
        if self._chosen and self._chosen[1] == thing and system.is_read_only(self._chosen[2]):
            item, _, listing, values = self._chosen
            return next(
                (i for i in self._look_up(listing, values) if identity(i, thing) == identity(item, thing)), None
            )
        raise _Ended(Result())


def _failure(change: Change, error: UserError) -> Outcome:
    return Outcome(
        change=change, status="unverified" if isinstance(error, TimeoutError) else "refused", detail=str(error)
    )
