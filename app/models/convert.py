"""Converting a folder of safetensors weights to an 8-bit GGUF file, without PyTorch."""

import base64
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (it teaches NumPy to read bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from knowledge.base.files import replacing
from knowledge.base.wording import problem

Json = dict[str, Any]
ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "bert": gguf.MODEL_ARCH.BERT,
    "xlm-roberta": gguf.MODEL_ARCH.BERT,
}
Q8 = gguf.GGMLQuantizationType.Q8_0
WANTED_PIECE = re.compile(r"▁?(?:.|[ -~가-힣\W]*)", re.DOTALL)
UNQUANTISED = ("position_embd", "token_types", "cls")


def convert(folder: Path, output: Path) -> None:
    try:
        config, tokenizer = (json.loads((folder / name).read_bytes()) for name in ("config.json", "tokenizer.json"))
        kind = config["model_type"]
        if kind not in ARCHITECTURES or config.get("rope_scaling") or config.get("quantization_config"):
            raise problem("model_unconvertible", path=folder, cause=kind)
        with replacing(output) as scratch:
            writer = gguf.GGUFWriter(scratch, gguf.MODEL_ARCH_NAMES[ARCHITECTURES[kind]], use_temp_file=True)
            _describe_shape(writer, config)
            kept_tokens: slice | list[int] = slice(None)
            if ARCHITECTURES[kind] == gguf.MODEL_ARCH.BERT:
                kept_tokens = _narrow_vocabulary(config, tokenizer)
                _describe_encoder(writer, config, tokenizer)
            else:
                _describe_decoder(writer, config, tokenizer, folder)
            for name, weights in _tensors(folder, config):
                weights = weights[kept_tokens] if name == "token_embd.weight" else weights
                if weights.ndim == 2 and weights.shape[1] % 32 == 0 and not name.startswith(UNQUANTISED):
                    writer.add_tensor(name, gguf.quantize(weights, Q8), raw_dtype=Q8)
                else:
                    writer.add_tensor(name, weights)
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_tensors_to_file()
            writer.close()
    except (OSError, KeyError, ValueError, SafetensorError) as error:
        raise problem("model_unconvertible", path=folder, cause=error) from error


def _narrow_vocabulary(config: Json, tokenizer: Json) -> list[int]:
    """Drop the words of other scripts, which are most of an encoder's memory. Their single letters stay."""
    pieces = tokenizer["model"]["vocab"]
    kept = [number for number, (piece, _) in enumerate(pieces) if WANTED_PIECE.fullmatch(piece)]
    tokenizer["model"]["vocab"], config["vocab_size"] = [pieces[number] for number in kept], len(kept)
    tokenizer["added_tokens"] = [token | {"id": kept.index(token["id"])} for token in tokenizer["added_tokens"]]
    return kept


def _unused_positions(config: Json) -> int:
    """RoBERTa counts positions from after its padding token's number."""
    return int(config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0)


def _describe_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_context_length(config["max_position_embeddings"] - _unused_positions(config))
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])


def _describe_decoder(writer: gguf.GGUFWriter, config: Json, tokenizer: Json, folder: Path) -> None:
    head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_pre_tokenizer(config, tokenizer))
    _add_tokens(writer, config, tokenizer, {number: text for text, number in tokenizer["model"]["vocab"].items()})
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _pre_tokenizer(config: Json, tokenizer: Json) -> str:
    if config["model_type"] != "llama":
        return "qwen2"
    steps = [step["type"] for step in (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", [])]
    if steps != ["Digits", "ByteLevel"]:
        raise ValueError("unknown tokenizer")
    return "smollm"


def _describe_encoder(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    pieces, scores = zip(*tokenizer["model"]["vocab"], strict=True)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    is_reranker = config["architectures"][0].endswith("Classification")
    writer.add_pooling_type(gguf.PoolingType.RANK if is_reranker else gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("t5")
    _add_tokens(writer, config, tokenizer, dict(enumerate(pieces)))
    writer.add_token_scores(scores)
    normalizer = tokenizer["normalizer"].get("normalizers", [tokenizer["normalizer"]])[0]
    writer.add_precompiled_charsmap(base64.b64decode(normalizer["precompiled_charsmap"]))
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_bos_token_id(pieces.index("<s>"))
    writer.add_eos_token_id(pieces.index("</s>"))
    writer.add_unk_token_id(pieces.index("<unk>"))
    writer.add_pad_token_id(pieces.index("<pad>"))
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)


def _add_tokens(writer: gguf.GGUFWriter, config: Json, tokenizer: Json, texts: dict[int, str]) -> None:
    types = dict.fromkeys(texts, gguf.TokenType.NORMAL)
    for token in tokenizer["added_tokens"]:
        texts[token["id"]] = token["content"]
        types[token["id"]] = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
    numbers = range(config["vocab_size"])
    writer.add_token_list([texts.get(number, f"[PAD{number}]") for number in numbers])
    writer.add_token_types([types.get(number, gguf.TokenType.UNUSED) for number in numbers])


def _tensors(folder: Path, config: Json) -> Iterator[tuple[str, NDArray[np.float32]]]:
    names = gguf.TensorNameMap(ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    paths = sorted(folder.glob("*.safetensors"))
    if not paths:
        raise ValueError("no .safetensors file")
    for path in paths:
        with safe_open(path, "np") as file:
            for key in file.keys():  # noqa: SIM118 (not a dict)
                name = names.get_name(key.removeprefix("roberta."), try_suffixes=(".weight", ".bias"))
                if name is None or key.startswith("pooler"):
                    continue
                weights = file.get_tensor(key).astype(np.float32)
                if name.startswith("position_embd"):
                    weights = weights[_unused_positions(config) :]
                if config["model_type"] == "llama" and name.endswith(("attn_q.weight", "attn_k.weight")):
                    heads = config["num_attention_heads" if "attn_q" in name else "num_key_value_heads"]
                    # llama.cpp rotates neighbouring rows together; these files pair the two halves of each head.
                    weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
                yield name, weights
