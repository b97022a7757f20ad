"""Tune a low-rank difference on prompts and answers. It needs nothing of Shiftmate's, so it can run on any GPU.

python fit.py BASE_FOLDER EXAMPLES.jsonl.xz WEIGHTS.safetensors
"""

import argparse
import json
import lzma
import random
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel, get_linear_schedule_with_warmup

RANK = 48  # The most that keeps the file under 25 MB.
TOKENS_A_BATCH = 12_000
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
IGNORED = -100
Tokens = tuple[list[int], list[int]]
"""A prompt's and its answer's."""


def tokenised(examples: list[dict[str, str]], base: Path) -> list[Tokens]:
    tokenizer = AutoTokenizer.from_pretrained(base)
    prompts, answers = (
        tokenizer([example[part] for example in examples], add_special_tokens=False)["input_ids"]
        for part in ("prompt", "answer")
    )
    end = tokenizer.eos_token_id
    return [([end, *prompt], [*answer, end]) for prompt, answer in zip(prompts, answers, strict=True)]


def batches_of(examples: list[Tokens], size: int) -> Iterator[list[Tokens]]:
    """Of about the same length, so that little is padding."""
    batch: list[Tokens] = []
    for example in sorted(examples, key=lambda pair: (len(pair[0]) + len(pair[1])) * random.uniform(0.85, 1)):
        batch.append(example)
        if len(batch) * sum(map(len, example)) >= size:
            yield batch
            batch = []
    if batch:
        yield batch


def losses(model: PreTrainedModel, batch: list[Tokens]) -> torch.Tensor:
    """For each example, minus the logarithm of its answer's probability."""
    length = max(len(prompt) + len(answer) for prompt, answer in batch)
    tokens = torch.tensor([(prompt + answer + [0] * length)[:length] for prompt, answer in batch], device=DEVICE)
    wanted = [([IGNORED] * (len(prompt) - 1) + answer + [IGNORED] * length)[:length] for prompt, answer in batch]
    targets = torch.tensor(wanted, device=DEVICE)
    is_answer = targets != IGNORED
    with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
        states = model.model(input_ids=tokens, use_cache=False).last_hidden_state
        logits = model.lm_head(states[is_answer]).float() / getattr(model.config, "logits_scaling", 1)
    each = torch.nn.functional.cross_entropy(logits, targets[is_answer], reduction="none")
    return torch.zeros(len(batch), device=DEVICE).index_add(0, is_answer.nonzero()[:, 0], each)


def fit(base: Path, examples: list[Tokens], rate: float, batch_size: int = TOKENS_A_BATCH) -> PreTrainedModel:
    random.seed(0)
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(base, dtype=torch.bfloat16 if DEVICE == "cuda" else torch.float32)
    inject_adapter_in_model(LoraConfig(r=RANK, lora_alpha=RANK, target_modules="all-linear"), model.to(DEVICE))
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    for parameter in trained:
        parameter.data = parameter.data.float()
    batches = list(batches_of(examples, batch_size))
    random.shuffle(batches)
    optimizer = torch.optim.AdamW(trained, rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 20, len(batches))
    began = time.monotonic()
    for step, batch in enumerate(batches):
        loss = losses(model, batch).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 100 == 0:
            print(
                f"step {step} of {len(batches)}: loss {loss.item():.3f}, {time.monotonic() - began:.0f} s", flush=True
            )
    return model


def save_difference(model: PreTrainedModel, path: Path, notes: dict[str, str]) -> None:
    """Eight bits a number, with a scale for each row. app/models/convert.py adds it to the base."""
    tensors = {}
    for name, parameter in model.named_parameters():
        layer, is_ours, part = name.partition(".lora_")
        if is_ours:
            key, rows = (f"{layer}.weight.down", parameter) if part[0] == "A" else (f"{layer}.weight.up", parameter.T)
            scale = rows.detach().abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            tensors[key] = (rows.detach() / scale).round().to(torch.int8).contiguous().cpu()
            tensors[f"{key}.scale"] = scale.contiguous().cpu()
    save_file(tensors, path, notes)


def read_examples(path: Path) -> tuple[dict[str, str], list[dict[str, str]]]:
    """The first line holds notes that go into the weights."""
    notes, *examples = map(json.loads, lzma.decompress(path.read_bytes()).splitlines())
    return notes, examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("base", "examples", "weights"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rate", type=float, default=1.5e-3)
    options = parser.parse_args()
    notes, examples = read_examples(options.examples)
    save_difference(fit(options.base, tokenised(examples, options.base), options.rate), options.weights, notes)


if __name__ == "__main__":
    main()
