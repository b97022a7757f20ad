"""A llama.cpp context, and the tokens that it has read."""

import ctypes
import os
import time
from pathlib import Path
from threading import Event

import llama_cpp
import numpy as np

from app.models.chat import Stopped
from knowledge.base.files import replacing
from knowledge.base.llama import has_gpu, usable_cores
from knowledge.base.wording import problem
from knowledge.embedding import Vectors

STEP = 512 if has_gpu() else 128  # tokens read at once
ABORTED, LOOK_AT_STOP_S, BRIEF = 2, 0.005, 8


class Reader:
    def __init__(self, llama: llama_cpp.Llama, size: int, uses_flash_attention: bool) -> None:
        options = llama_cpp.llama_context_default_params()
        options.n_ctx, options.n_batch, options.n_ubatch = size, STEP, STEP
        options.n_threads = options.n_threads_batch = usable_cores()
        options.flash_attn_type = int(uses_flash_attention)
        context = llama_cpp.llama_init_from_model(llama.model, options)
        if not context:
            raise problem("model_crashed")
        self._context, self._vocabulary_size = context, llama.n_vocab()
        self.tokens: list[int] = []
        self.speed: float | None = None
        """Tokens a second, once a long enough step has been timed."""

    def close(self) -> None:
        llama_cpp.llama_free(self._context)

    def shared_length(self, tokens: list[int]) -> int:
        return int(llama_cpp.Llama.longest_token_prefix(self.tokens, tokens))

    def read(self, tokens: list[int], stop: Event, guesses: int = 0) -> list[Vectors]:
        """Only what is new. Returns the logits after the last token but for the guesses, and after each of those."""
        self._keep(min(self.shared_length(tokens), len(tokens) - 1 - guesses))
        while new := tokens[len(self.tokens) :]:
            is_last = len(new) <= STEP
            self._decode(new if is_last else new[: min(STEP, len(new) - 1 - guesses)], 1 + guesses * is_last, stop)
        rows = (llama_cpp.llama_get_logits_ith(self._context, place) for place in range(-1 - guesses, 0))
        return [np.ctypeslib.as_array(row, shape=(self._vocabulary_size,)) for row in rows]

    def restore(self, path: Path, tokens: list[int]) -> bool:
        self._keep(0)
        stored, count = (llama_cpp.llama_token * len(tokens))(), ctypes.pointer(ctypes.c_size_t())
        if llama_cpp.llama_state_seq_load_file(self._context, os.fsencode(path), 0, stored, len(tokens), count):
            self.tokens = list(tokens)
        return bool(self.tokens)

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            stored = (llama_cpp.llama_token * len(self.tokens))(*self.tokens)
            if not llama_cpp.llama_state_seq_save_file(self._context, os.fsencode(scratch), 0, stored, len(stored)):
                raise OSError(path)

    def _keep(self, length: int) -> None:
        memory = llama_cpp.llama_get_memory(self._context)
        assert memory
        if not llama_cpp.llama_memory_seq_rm(memory, 0, length, -1):  # A recurrent model cannot forget only its end.
            llama_cpp.llama_memory_clear(memory, False)
            length = 0
        del self.tokens[length:]

    def _decode(self, tokens: list[int], outputs: int, stop: Event) -> None:
        began = looked = time.perf_counter()

        def should_abort(_: object) -> bool:
            nonlocal looked
            if time.perf_counter() - looked < LOOK_AT_STOP_S:
                return False
            looked = time.perf_counter()
            return stop.is_set()

        if stop.is_set():
            raise Stopped
        # It is asked after each of a thousand operations, which a brief step need not pay for.
        callback = (
            llama_cpp.ggml_abort_callback(should_abort) if len(tokens) > BRIEF else llama_cpp.ggml_abort_callback()
        )
        llama_cpp.llama_set_abort_callback(self._context, callback, ctypes.c_void_p())
        array = (llama_cpp.llama_token * len(tokens))(*tokens)
        batch = llama_cpp.llama_batch_get_one(array, len(tokens))
        batch.logits = (ctypes.c_int8 * len(tokens))(*[0] * (len(tokens) - outputs), *[1] * outputs)
        if status := llama_cpp.llama_decode(self._context, batch):
            raise Stopped if status == ABORTED else problem("model_crashed")
        self.tokens += tokens
        if len(tokens) >= 4 * BRIEF:
            self.speed = len(tokens) / (time.perf_counter() - began)
