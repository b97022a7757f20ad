"""Loading a model into llama.cpp with the whole machine behind it."""

import os
import re
from pathlib import Path
from typing import Any

import llama_cpp

from knowledge.base.wording import problem


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpu_features() -> str:
    """Those that this build of llama.cpp uses."""
    return " ".join(re.findall(r"(\w+) = 1", llama_cpp.llama_print_system_info().decode()))


def has_gpu() -> bool:
    return bool(llama_cpp.llama_supports_gpu_offload())


def load_llama(path: Path, flash_attn: bool = True, **options: Any) -> llama_cpp.Llama:
    try:
        return llama_cpp.Llama(
            str(path),
            n_threads=usable_cores(),
            n_threads_batch=usable_cores(),
            n_gpu_layers=-1 if has_gpu() else 0,
            verbose=False,
            flash_attn=flash_attn,
            **options,
        )
    except ValueError as error:
        raise problem("model_unloadable", path=path) from error
