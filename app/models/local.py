"""A chat model in llama.cpp, decoded greedily under a grammar."""

import codecs
import ctypes
import os
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event

import llama_cpp
import numpy as np
from llguidance import LLMatcher
from llguidance.llamacpp import lltokenizer_from_vocab

from app.models.catalogue import Model
from app.models.chat import MOST_REPLY_TOKENS, Message, Request, Schema, Stopped
from app.models.grammar import grammar_for
from app.models.template import ChatTemplate
from knowledge.base.files import fingerprint, replacing
from knowledge.base.llama import has_gpu, load_llama
from knowledge.base.wording import problem
from tools.declaration import Call

CPU_GUESS, GPU_GUESS = 20.0, 500.0  # tokens a second, until a whole step has been timed
CPU_STEP, GPU_STEP = 32, 512  # prompt tokens read between two looks at Stop


class LocalModel:
    def __init__(self, model: Model, path: Path, cache_folder: Path) -> None:
        self.capable = model.capable
        self._lock = threading.Lock()
        self._step = GPU_STEP if has_gpu() else CPU_STEP
        self.reading_speed = GPU_GUESS if has_gpu() else CPU_GUESS
        self._llama = load_llama(path, n_ctx=model.context_tokens)
        self._identity = (path.name, path.stat().st_size, path.stat().st_mtime_ns, llama_cpp.__version__)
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

    def respond(self, request: Request, stop: Event) -> Iterator[str | Call]:
        form = self.template.call_format
        prompt = self.prompt_tokens(request.messages, request.tools)
        if len(prompt) + MOST_REPLY_TOKENS > self._llama.n_ctx():
            raise problem("prompt_too_long")
        matcher = LLMatcher(self._tokenizer, grammar_for(request, form, self._special_ids), log_level=0)
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        written = ""
        with self._lock:
            for tokens in self._generate(prompt, matcher, stop):
                piece = decoder.decode(self._llama.detokenize(tokens, special=True))
                written += piece
                if not (form.opening.startswith(written) or written.startswith(form.opening)):
                    yield piece
        if written.startswith(form.opening):
            if not matcher.is_accepting():
                raise problem("reply_too_long")
            yield from form.read(written)

    def warm_up(self, system: Message, tools: Sequence[Schema], stop: Event) -> None:
        """On a CPU the tools take minutes to read, so the state after them is kept on disk."""
        one, other = (self.prompt_tokens([system, Message("user", text)], tools) for text in "ab")
        prefix = one[: llama_cpp.Llama.longest_token_prefix(one, other)]
        saved = self._cache_folder / f"prefix-{fingerprint(self._identity, prefix)}.bin"
        with self._lock:
            if self._cached_length(prefix) < len(prefix) and not self._restore(saved, prefix):
                self._read(prefix, stop)
                self._save(saved, prefix)

    def close(self) -> None:
        self._llama.close()

    def prompt_tokens(self, messages: Sequence[Message], tools: Sequence[Schema]) -> list[int]:
        return self._llama.tokenize(self.template.render(messages, tools).encode(), add_bos=False, special=True)

    def _spelling(self, token: int) -> str:
        return self._llama.detokenize([token], special=True).decode(errors="replace") if token >= 0 else ""

    def _generate(self, prompt: list[int], matcher: LLMatcher, stop: Event) -> Iterator[list[int]]:
        """Tokens that the grammar forces are read in one batch, and only once a real choice follows them."""
        sequence = list(prompt)
        while len(sequence) - len(prompt) < MOST_REPLY_TOKENS and not matcher.is_stopped():
            tokens = matcher.compute_ff_tokens() or [self._choose(sequence, matcher, stop)]
            if not matcher.consume_tokens(tokens):
                break
            sequence += tokens
            yield [token for token in tokens if token not in self._stop_tokens]
        if matcher.is_error():
            raise problem("grammar", cause=matcher.get_error()[:300])

    def _choose(self, sequence: list[int], matcher: LLMatcher, stop: Event) -> int:
        self._read(sequence, stop)
        size = self._llama.n_vocab()
        logits = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self._llama.ctx, -1), shape=(size,))
        allowed = np.frombuffer(matcher.compute_logit_bias(), np.uint8)[:size]
        return int(np.where(allowed, logits, -np.inf).argmax())

    def _cached_length(self, tokens: list[int]) -> int:
        return int(llama_cpp.Llama.longest_token_prefix(self._llama.input_ids[: self._llama.n_tokens].tolist(), tokens))

    def _read(self, tokens: list[int], stop: Event) -> None:
        """Evaluate what is not cached yet, and at least the last token, whose logits are wanted."""
        self._llama.n_tokens = min(self._cached_length(tokens), len(tokens) - 1)
        for start in range(self._llama.n_tokens, len(tokens), self._step):
            if stop.is_set():
                raise Stopped
            began = time.perf_counter()
            self._llama.eval(tokens[start : start + self._step])
            if start + self._step <= len(tokens):
                self.reading_speed = self._step / (time.perf_counter() - began)

    def _restore(self, path: Path, prefix: list[int]) -> bool:
        if not path.exists():
            return False
        tokens, count = (llama_cpp.llama_token * len(prefix))(), ctypes.c_size_t()
        loaded = llama_cpp.llama_state_seq_load_file(
            self._llama.ctx, os.fsencode(path), 0, tokens, len(prefix), ctypes.pointer(count)
        )
        self._llama.input_ids[: len(prefix)] = prefix
        self._llama.n_tokens = len(prefix) if loaded else 0
        return bool(loaded)

    def _save(self, path: Path, prefix: list[int]) -> None:
        for outdated in path.parent.glob("prefix-*.bin"):
            outdated.unlink(missing_ok=True)
        with replacing(path) as scratch:
            tokens = (llama_cpp.llama_token * len(prefix))(*prefix)
            llama_cpp.llama_state_seq_save_file(self._llama.ctx, os.fsencode(scratch), 0, tokens, len(prefix))
