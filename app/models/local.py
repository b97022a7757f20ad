"""A chat model in llama.cpp, decoded greedily under a grammar."""

import codecs
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

import llama_cpp
import numpy as np
from llguidance import LLMatcher
from llguidance.llamacpp import lltokenizer_from_vocab

from app.models.catalogue import Model
from app.models.chat import MOST_REPLY_TOKENS, CutOff, Message, Request, Schema
from app.models.grammar import grammar_for
from app.models.reader import Reader
from app.models.template import ChatTemplate
from knowledge.base.files import fingerprint
from knowledge.base.llama import has_gpu, load_llama
from knowledge.base.wording import problem
from knowledge.embedding import Vectors
from tools.declaration import Call

FIRST_SPEED = 500.0 if has_gpu() else 20.0  # tokens a second, until some have been timed
SHORT_CONTEXT, UNUSED_CONTEXT = 2048, 256
MOST_GUESSES, SHORTEST_CUE = 24, 5  # tokens


class LocalModel:
    def __init__(self, model: Model, path: Path, cache_folder: Path) -> None:
        self.capable, self._context_tokens = model.capable, model.context_tokens
        self._lock = threading.Lock()
        self._llama = load_llama(path, n_ctx=UNUSED_CONTEXT, n_batch=1)
        logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)  # It takes each Stop for an error.
        self._readers: dict[int, Reader] = {}
        self._prefix: tuple[object, list[int]] = None, []
        self._identity = (path.name, path.stat().st_size, path.stat().st_mtime_ns, llama_cpp.__version__, has_gpu())
        self._cache_folder = cache_folder
        source = self._llama.metadata.get("tokenizer.chat_template")
        if not source:
            raise problem("no_chat_template", path=path)
        vocabulary = llama_cpp.llama_model_get_vocab(self._llama.model)
        assert vocabulary
        tokens = range(self._llama.n_vocab())
        self._stop_tokens = [token for token in tokens if llama_cpp.llama_vocab_is_eog(vocabulary, token)]
        self._tokenizer = lltokenizer_from_vocab(vocabulary, eos_token=self._stop_tokens)
        self._special_ids = {
            self._spelling(token): token for token in tokens if self._tokenizer.is_special_token(token)
        }
        self._special_ids.pop("", None)
        bos, eos = (self._spelling(token) for token in (self._llama.token_bos(), self._llama.token_eos()))
        self.template = ChatTemplate(source, bos, eos, list(self._special_ids))

    @property
    def reading_speed(self) -> float:
        return max((reader.speed for reader in self._readers.values() if reader.speed), default=FIRST_SPEED)

    def respond(self, request: Request, stop: Event) -> Iterator[str | Call]:
        form = self.template.call_format
        matcher = LLMatcher(self._tokenizer, grammar_for(request, form, self._special_ids), log_level=0)
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        likely = [self._llama.tokenize(form.write(calls).encode(), False, True) for calls in request.likely]
        written = ""
        with self._lock:
            reader, prompt = self._begin(request.messages, request.tools, stop)
            for tokens in self._generate(reader, prompt, matcher, likely, stop):
                piece = decoder.decode(self._llama.detokenize(tokens, special=True))
                written += piece
                if not (form.opening.startswith(written) or written.startswith(form.opening)):
                    yield piece
        if written.startswith(form.opening):
            if not matcher.is_accepting():
                raise problem("reply_too_long")
            yield from form.read(written)
        elif not matcher.is_stopped():
            raise CutOff

    def warm_up(self, messages: Sequence[Message], tools: Sequence[Schema], stop: Event) -> None:
        with self._lock:
            reader, prompt = self._begin(messages, tools, stop)
            reader.read(prompt, stop)

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close()
        self._llama.close()

    def prompt_tokens(self, messages: Sequence[Message], tools: Sequence[Schema]) -> list[int]:
        return self._llama.tokenize(self.template.render(messages, tools).encode(), add_bos=False, special=True)

    def _spelling(self, token: int) -> str:
        return self._llama.detokenize([token], special=True).decode(errors="replace") if token >= 0 else ""

    def _begin(self, messages: Sequence[Message], tools: Sequence[Schema], stop: Event) -> tuple[Reader, list[int]]:
        """A prompt without tools has a context of its own: it evicts nothing, and attends to far less."""
        prompt = self.prompt_tokens(messages, tools)
        is_short = not tools and len(prompt) + MOST_REPLY_TOKENS <= SHORT_CONTEXT
        size = SHORT_CONTEXT if is_short else self._context_tokens
        if len(prompt) + MOST_REPLY_TOKENS > size:
            raise problem("prompt_too_long")
        if size not in self._readers:
            # On a CPU, flash attention is the slower for a few tokens after many.
            self._readers[size] = Reader(self._llama, size, uses_flash_attention=is_short or has_gpu())
        if tools:
            self._read_prefix(self._readers[size], messages[0], tools, stop)
        return self._readers[size], prompt

    def _read_prefix(self, reader: Reader, system: Message, tools: Sequence[Schema], stop: Event) -> None:
        """On a CPU the tools take minutes to read, so the state after them is kept on disk."""
        if self._prefix[0] != (system, tools):
            prompts = [self.prompt_tokens([system, Message("user", text)], tools) for text in "ab"]
            self._prefix = (system, tools), prompts[0][: llama_cpp.Llama.longest_token_prefix(*prompts)]
        prefix = self._prefix[1]
        saved = self._cache_folder / f"prefix-{fingerprint(self._identity, prefix)}.bin"
        if reader.shared_length(prefix) < len(prefix) and not (saved.exists() and reader.restore(saved, prefix)):
            reader.read(prefix, stop)
            with suppress(OSError):  # Without room for it, the next start reads them again.
                for outdated in saved.parent.glob("prefix-*.bin"):
                    outdated.unlink()
                reader.save(saved)

    def _generate(
        self, reader: Reader, prompt: list[int], matcher: LLMatcher, likely: list[list[int]], stop: Event
    ) -> Iterator[list[int]]:
        """Tokens that the grammar forces are read in one batch, together with a guess at those after them.

        A guess only saves time: each token is still the one that the model would have chosen.
        """
        written: list[int] = []
        ahead: dict[tuple[int, ...], Vectors] = {}
        while len(written) < MOST_REPLY_TOKENS and not matcher.is_stopped():
            tokens = matcher.compute_ff_tokens()
            if not tokens:
                if tuple(written) not in ahead:
                    guess = _guess(written, likely)
                    guess = guess[: matcher.validate_tokens(guess)]
                    logits = reader.read(prompt + written + guess, stop, len(guess))
                    ahead = {tuple(written + guess[:count]): row for count, row in enumerate(logits)}
                tokens = [self._choose(written, ahead[tuple(written)], matcher)]
            if not matcher.consume_tokens(tokens):
                break
            written += tokens
            yield [token for token in tokens if token not in self._stop_tokens]
        if matcher.is_error():
            raise problem("grammar", cause=matcher.get_error()[:300])

    def _choose(self, written: list[int], logits: Vectors, matcher: LLMatcher) -> int:
        allowed = np.frombuffer(matcher.compute_logit_bias(), np.uint8)[: len(logits)]
        return int(np.where(allowed, logits, -np.inf).argmax())


def _guess(written: list[int], likely: list[list[int]]) -> list[int]:
    """How a likely reply goes on from the longest stretch that it shares with the end of what is written."""
    for length in range(len(written), min(len(written), SHORTEST_CUE) - 1, -1) if written else ():
        for tokens in likely:
            for start in range(len(tokens) - length):
                if tokens[start : start + length] == written[-length:]:
                    return tokens[start + length :][:MOST_GUESSES]
    return []
