"""Models with random weights but the real shape, quantisation, vocabulary and template. They tell only speed."""

import tempfile
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type

from app.models.convert import convert
from tests.random_qwen import write_model_folder

SHAPES = {"standard": (36, 2560, 9728, 32), "light": (28, 2048, 6144, 16)}  # layers, width, inner width, heads
HEAD, KEY_HEADS, VOCABULARY = 128, 8, 151936
SCALE_AT = {Type.Q4_0: [0], Type.Q4_K: [0, 2], Type.Q6_K: [208]}


def shaped_model(profile, cache, kind=Type.Q4_K):
    """By default the mix that is called Q4_K_M."""
    path = cache / f"random-{profile}-{kind.name}.gguf"
    if not path.exists():
        with tempfile.TemporaryDirectory() as scratch:
            convert(write_model_folder(Path(scratch), cache), small := Path(scratch, "small.gguf"))
            _write(partial := path.with_suffix(".part"), gguf.GGUFReader(small), kind, *SHAPES[profile])
            partial.rename(path)
    return path


def _write(path, small, kind, layers, width, inner, heads):
    writer, chance = gguf.GGUFWriter(path, "qwen3"), np.random.default_rng(0)
    sizes = {"block_count": layers, "embedding_length": width, "feed_forward_length": inner}
    sizes |= {
        "head_count": heads,
        "head_count_kv": KEY_HEADS,
        "key_length": HEAD,
        "value_length": HEAD,
        "dimension_count": HEAD,
    }
    for name, field in small.fields.items():
        if name.startswith(("qwen3.", "tokenizer.")):
            writer.add_key_value(name, sizes.get(name.rpartition(".")[2], field.contents()), *field.types)

    def matrix(name, rows, columns, kind):
        weights, size = gguf.GGML_QUANT_SIZES[kind]
        blocks = np.frombuffer(bytearray(chance.bytes(rows * columns // weights * size)), np.uint8).reshape(-1, size)
        for place, scale in zip(SCALE_AT[kind], (1e-4, 7.5e-4), strict=False):
            blocks[:, place : place + 2] = np.array([scale], np.float16).view(np.uint8)
        writer.add_tensor(f"{name}.weight", blocks.reshape(rows, -1), raw_dtype=kind)

    matrix("token_embd", VOCABULARY, width, Type.Q6_K)
    writer.add_tensor("output_norm.weight", np.ones(width, np.float32))
    for n in range(layers):
        has_more_bits = kind == Type.Q4_K and (n < layers // 8 or n >= 7 * layers // 8 or (n - layers // 8) % 3 == 2)
        finer = Type.Q6_K if has_more_bits else kind
        for name, size in (("attn", width), ("ffn", width), ("attn_q", HEAD), ("attn_k", HEAD)):
            writer.add_tensor(f"blk.{n}.{name}_norm.weight", np.ones(size, np.float32))
        for name, *shape in (
            ("attn_q", heads * HEAD, width, kind),
            ("attn_k", KEY_HEADS * HEAD, width, kind),
            ("attn_v", KEY_HEADS * HEAD, width, finer),
            ("attn_output", width, heads * HEAD, kind),
            ("ffn_gate", inner, width, kind),
            ("ffn_up", inner, width, kind),
            ("ffn_down", width, inner, finer),
        ):
            matrix(f"blk.{n}.{name}", *shape)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
