"""Our own model in llama.cpp: its likeliest continuations of a prompt under a grammar, with their probabilities."""

import heapq
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import numpy as np
from llguidance import LLMatcher
from llguidance.llamacpp import lltokenizer_from_vocab

from app.models.reader import Reader
from knowledge.base.llama import load_llama, vocabulary_of
from knowledge.base.wording import problem
from knowledge.embedding import Vectors

CONTEXT_TOKENS = 6144  # The longest message, in the rarest Korean syllables, and a quotation of all of it.
MOST_GUESSES = 3
LEAST_PROBABILITY = 0.08  # A rival under this changes no decision, and would take as long as the first.
COPIED_AT_ONCE = 12  # tokens


@dataclass(frozen=True)
class Task:
    prompt: str
    grammar: str
    quotable: str
    """The text that a quotation is copied from."""


@dataclass(frozen=True, order=True)
class Guess:
    probability: float
    text: str


class OwnModel:
    """Used from one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._llama = load_llama(path, n_ctx=256, n_batch=1)
        logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)  # It takes each Stop for an error.
        self._reader = Reader(self._llama, CONTEXT_TOKENS, uses_flash_attention=True)
        self._end = self._llama.token_eos()
        self._tokenizer = lltokenizer_from_vocab(vocabulary_of(self._llama), eos_token=[self._end])

    def guesses(self, task: Task, stop: Event) -> Iterator[Guess]:
        """The greedy one first. Each after it turns off where the model was least sure."""
        prompt, matcher = [self._end, *self._tokens(task.prompt)], LLMatcher(self._tokenizer, task.grammar, log_level=0)
        turnings: list[tuple[float, list[int]]] = [(-1.0, [])]
        for _ in range(MOST_GUESSES):
            if turnings:
                yield self._finished(task, prompt, matcher.deep_copy(), turnings, stop)

    def warm_up(self, prompt: str, stop: Event) -> None:
        """Read a prompt that the next one will probably start like."""
        self._reader.read([self._end, *self._tokens(prompt)], stop)

    def close(self) -> None:
        self._reader.close()
        self._llama.close()

    def _tokens(self, text: str) -> list[int]:
        return self._llama.tokenize(text.encode(), add_bos=False, special=False)

    def _finished(
        self, task: Task, prompt: list[int], matcher: LLMatcher, turnings: list[tuple[float, list[int]]], stop: Event
    ) -> Guess:
        """Follows the likeliest turning to its end, and adds those that it passes."""
        negated, written = heapq.heappop(turnings)
        probability, ahead = -negated, dict[tuple[int, ...], Vectors]()
        matcher.consume_tokens(written)
        while not matcher.is_stopped():
            text = self._llama.detokenize(written)
            is_quoting = text.count(b'"') % 2
            tokens = [] if is_quoting else matcher.compute_ff_tokens()
            if not tokens:
                if tuple(written) not in ahead:
                    # Reading on as if the quotation went on saves time, and changes no choice.
                    copied = text.rpartition(b'"')[2].decode(errors="replace") if is_quoting else ""
                    onwards = self._tokens(task.quotable.partition(copied)[2])[:COPIED_AT_ONCE] if copied else []
                    rows = self._reader.read(prompt + written + onwards, stop, len(onwards))
                    ahead = {tuple(written + onwards[:count]): row for count, row in enumerate(rows)}
                (share, token), *rivals = _ranked(ahead[tuple(written)], matcher)
                tokens = [token]
                if not is_quoting:  # Where a quotation begins or ends is not another meaning.
                    for rival_share, rival in rivals:
                        if probability * rival_share >= LEAST_PROBABILITY:
                            heapq.heappush(turnings, (-probability * rival_share, [*written, rival]))
                    probability *= share
            matcher.consume_tokens(tokens)
            written = written + tokens
        if matcher.is_error():
            raise problem("grammar", cause=matcher.get_error()[:300])
        return Guess(probability, self._llama.detokenize(written).decode())


def _ranked(logits: Vectors, matcher: LLMatcher) -> list[tuple[float, int]]:
    """The likeliest of the tokens that the grammar allows, each with its share among those."""
    allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)])
    odds = np.exp(logits[allowed] - logits[allowed].max())
    return [(float(odds[place] / odds.sum()), int(allowed[place])) for place in np.argsort(-odds)[:MOST_GUESSES]]
