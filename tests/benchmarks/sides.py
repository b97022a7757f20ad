"""The sides that are compared. Each does all the work of its model, but is made to write the known right output."""

import json
import time
from contextlib import contextmanager

import httpx

from app.models.local import LocalModel
from knowledge.base.llama import load_llama, usable_cores
from tests import daemons
from tools.declaration import Call

CONTEXT, STOP_TOKENS = 8192, (151643, 151645)


class Replaying(LocalModel):
    """Shiftmate's model. Its file of scripts holds the calls, or the text, of the next reply."""

    def respond(self, request, stop):
        script = json.loads((self._cache_folder / "script.json").read_text())
        calls = [Call(call["name"], call["arguments"]) for call in script["calls"]]
        self._wanted = (script["reply"] if request.may_write else self.template.call_format.write(calls)).encode()
        return super().respond(request, stop)

    def _choose(self, written, logits, matcher):
        super()._choose(written, logits, matcher)
        rest = self._wanted[len(self._llama.detokenize(written, special=True)) :]
        natural = self._llama.tokenize(self._wanted, add_bos=False, special=True)
        follows = (
            natural[len(written) :] if natural[: len(written)] == written else self._llama.tokenize(rest, False, True)
        )
        return next(iter(follows), STOP_TOKENS[1])


@contextmanager
def stock_loop(path):
    """llama-cpp-python's own completion, which keeps the prefix of the last prompt."""
    llama = load_llama(path, n_ctx=CONTEXT, flash_attn=False)

    def write(prompt, count):
        start = time.perf_counter()
        for _ in zip(range(count), llama.generate(prompt, temp=0), strict=False):
            pass
        return time.perf_counter() - start

    yield write
    llama.close()


@contextmanager
def llama_server(path):
    options = ["--threads", str(usable_cores()), "--ctx-size", str(CONTEXT), "--parallel", "1"]
    with daemons.llama_server(path, *options) as url, httpx.Client(timeout=None, trust_env=False) as web:

        def write(prompt, count):
            start, body = time.perf_counter(), {"prompt": prompt, "n_predict": count, "ignore_eos": True}
            # Only an ordinary letter may be drawn, since random bytes would trouble its parser.
            web.post(f"{url}/completion", json=body | {"temperature": 0, "logit_bias": [[64, 100]]}).raise_for_status()
            return time.perf_counter() - start

        yield write


PEERS = {"stock": stock_loop} | ({"llama-server": llama_server} if daemons.llama_server_program() else {})
