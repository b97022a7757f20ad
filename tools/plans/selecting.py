"""Narrowing a list down to the thing that the operator means."""

from collections.abc import Sequence

from knowledge.base.wording import Joined
from tools.declaration import Question
from tools.imported.replies import Item
from tools.imported.terms import Term, terms_in
from tools.plans.errand import Asked, Errand, Intent
from tools.plans.items import identity, line_of, oldest_first, terms_met

MOST_OFFERED = 50


class Selector:
    def __init__(self, system: str, intent: Intent, errand: Errand) -> None:
        self._system, self._intent, self._errand = system, intent, errand
        self.unmet: list[Term] = terms_in(intent.target)
        """The words of the target that nothing has accounted for yet."""

    @property
    def unmet_words(self) -> Joined:
        return Joined((term.spelling for term in self.unmet), " ")

    def remember(self, items: Sequence[Item], thing: str) -> None:
        self._errand.found[f"{self._system}/{thing}"] = [identity(item, thing) for item in items]

    def narrowed(self, items: list[Item], thing: str, is_last: bool = True) -> list[Item]:
        """An outer list, such as that of the projects before their tasks, takes only the words that fit it."""
        intent = self._intent
        if named := [item for item in items if identity(item, thing) in intent.target.split()]:
            self._account_for(terms_in(" ".join(identity(item, thing) for item in named)))
            items = named
        meant = self._errand.focus.get(f"{self._system}/{thing}") if intent.which == "that_one" else None
        items = items if meant is None or named else [item for item in items if identity(item, thing) in meant]
        met = [terms_met(item, self.unmet) for item in items]
        most = max(map(len, met), default=0)
        best = {terms for terms in met if len(terms) == most}
        items = [item for item, terms in zip(items, met, strict=True) if terms in best]
        self._account_for(list(best.pop()) if len(best) == 1 else [])
        if is_last and intent.which in ("latest", "oldest") and items and (ordered := oldest_first(items)):
            return [ordered[-1 if intent.which == "latest" else 0]]
        return items

    def one(self, items: list[Item], thing: str, key: str, is_last: bool) -> Item:
        """Never a guess: where a word is left over, or several fit, the operator picks."""
        for item in items if key in self._errand.answers else ():
            if identity(item, thing) == self._errand.answers[key]:
                self._account_for(self.unmet if is_last else list(terms_met(item, self.unmet)))
                return item
        fitting = self.narrowed(items, thing, is_last)
        is_doubtful = is_last and bool(self.unmet)
        if len(fitting) == 1 and not is_doubtful and key not in self._errand.answers:
            return fitting[0]
        offered = fitting or items
        offered = (oldest_first(offered) or offered[::-1])[::-1]
        self._errand.asked = Asked(key, {line_of(i, thing): identity(i, thing) for i in offered[:MOST_OFFERED]})
        choices = [*self._errand.asked.options, *offered[MOST_OFFERED:]]
        raise Question("no_such_thing" if is_doubtful else "which_thing", choices, words=self.unmet_words)

    def _account_for(self, terms: Sequence[Term]) -> None:
        self.unmet = [term for term in self.unmet if term.own not in {other.own for other in terms}]
