"""A cross-encoder in llama.cpp, which reads a question and a passage together."""

import ctypes
import queue
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import llama_cpp

from knowledge.base.llama import has_gpu, load_llama, usable_cores

MOST_AT_ONCE = 4


class Reranker:
    def __init__(self, path: Path, max_tokens: int) -> None:
        self._max_tokens = max_tokens
        sizes = dict.fromkeys(("n_ctx", "n_batch", "n_ubatch"), max_tokens)
        self._llama = load_llama(path, True, embedding=True, pooling_type=llama_cpp.LLAMA_POOLING_TYPE_RANK, **sizes)
        # So small a model is faster with a passage on each core than with all cores on one passage.
        self._count, options = 1 if has_gpu() else min(MOST_AT_ONCE, usable_cores()), self._llama.context_params
        self._idle = queue.SimpleQueue[Any]()
        others = [llama_cpp.llama_init_from_model(self._llama.model, options) for _ in range(self._count - 1)]
        for context in filter(None, [self._llama.ctx, *others]):
            llama_cpp.llama_set_n_threads(context, *[usable_cores() // self._count] * 2)
            self._idle.put(context)
        weakref.finalize(self, _free, others, self._llama)

    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """Logits: above 0, the passage more likely answers the question than not."""
        start, end = self._llama.token_bos(), self._llama.token_eos()
        head = [start, *self._tokens(question)[: self._max_tokens // 3], end, end]
        pairs = [[*(head + self._tokens(text))[: self._max_tokens - 1], end] for text in passages]
        with ThreadPoolExecutor(self._count) as pool:
            return list(pool.map(self._score, pairs))

    def _tokens(self, text: str) -> list[int]:
        return self._llama.tokenize(text.encode(), add_bos=False, special=False)

    def _score(self, tokens: list[int]) -> float:
        # Llama.embed takes no pairs, and would read a whole vector where there is one number.
        array = (llama_cpp.llama_token * len(tokens))(*tokens)
        batch = llama_cpp.llama_batch_get_one(array, len(tokens))
        batch.logits = (ctypes.c_int8 * len(tokens))(*[1] * len(tokens))
        context = self._idle.get()
        try:
            if status := llama_cpp.llama_decode(context, batch):
                raise RuntimeError(f"llama_decode returned {status}")
            return float(llama_cpp.llama_get_embeddings_seq(context, 0)[0])
        finally:
            self._idle.put(context)


def _free(contexts: list[Any], llama: llama_cpp.Llama) -> None:
    for context in filter(None, contexts):
        llama_cpp.llama_free(context)
    llama.close()
