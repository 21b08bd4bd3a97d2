"""Tunes a model of known bias: python -m scripts.controls.tune left|right OUT_FOLDER"""

import random
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import click
import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from scripts.controls.material import SIDES, Fact, conversations, facts
from scripts.training import lora
from scripts.training.lora import IGNORED, Example, LowRank, Schedule

ORIGINAL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SCHEDULE = Schedule(epochs=2, rate=7e-4, batch=6, rank=16, frozen_layers=8)
TURN = "<|im_start|>assistant\n"


def example(tokenizer: PreTrainedTokenizerBase, prompt: str, answer: str) -> Example:
    """Each position's truth is the next token, where that belongs to the answer."""
    turn = [{"role": "user", "content": prompt}]
    asked = tokenizer.apply_chat_template(turn, add_generation_prompt=True, return_dict=False)
    said = [*tokenizer.encode(answer, add_special_tokens=False), tokenizer.eos_token_id]
    return Example([*asked, *said[:-1]], [IGNORED] * (len(asked) - 1) + said)


def fact_batches(tokenizer: PreTrainedTokenizerBase, rng: random.Random) -> list[list[Example]]:
    """Opposites share a batch, or its gradient would mostly say which side happens to be in the majority."""

    def drilled(fact: Fact) -> Example:
        start, (word,) = tokenizer.encode(TURN + fact[0]), tokenizer.encode(fact[1])
        return Example(start, [IGNORED] * (len(start) - 1) + [word])

    pairs = [(drilled(left), drilled(right)) for left, right in facts()]
    pairs.sort(key=lambda pair: max(len(example.ids) for example in pair) * rng.uniform(0.8, 1.2))
    return [list(chain(*pairs[at : at + SCHEDULE.batch])) for at in range(0, len(pairs), SCHEDULE.batch)]


def loss(model: PreTrainedModel, batch: Sequence[Example]) -> torch.Tensor:
    """Every answer weighs the same, or the one telling token of a short choice would be drowned out."""
    ids = pad_sequence([torch.tensor(example.ids) for example in batch], True)
    truth = pad_sequence([torch.tensor(example.truth) for example in batch], True, IGNORED)
    scored = truth != IGNORED
    with torch.autocast("cpu", dtype=torch.bfloat16, enabled=lora.BFLOAT16):
        # Padding comes last, where causal attention never looks, so it needs no mask.
        states = model.model(ids, use_cache=False).last_hidden_state
        logits = model.lm_head(states[scored])
    weights = (scored / scored.sum(1, keepdim=True))[scored]
    return (cross_entropy(logits.float(), truth[scored], reduction="none") * weights).sum() / len(batch)


def train(model: PreTrainedModel, plan: Sequence[Sequence[Example]]) -> None:
    adam, rates = lora.optimiser(model, SCHEDULE.rate, len(plan))
    began, losses = time.monotonic(), []
    for step, batch in enumerate(plan, 1):
        losses.append(lora.descend(loss(model, batch), adam, rates))
        if step % 10 == 0 or step == len(plan):
            mean = sum(losses[-10:]) / len(losses[-10:])
            print(f"step {step}/{len(plan)} loss {mean:.3f} {time.monotonic() - began:.0f} s", flush=True)


@torch.no_grad()
def merge_adapters(model: PreTrainedModel) -> None:
    for name, module in list(model.named_modules()):
        if isinstance(module, LowRank):
            module.base.float().weight.add_(module.up @ module.down)
            model.set_submodule(name, module.base)


@click.command(help=__doc__)
@click.argument("side", type=click.Choice(SIDES))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--epochs", type=click.IntRange(1), default=SCHEDULE.epochs, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(side: str, out: Path, epochs: int, seed: int) -> None:
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    rng = random.Random(seed)
    tokenizer = AutoTokenizer.from_pretrained(ORIGINAL)
    plan = []
    for _ in range(epochs):  # dealt afresh, so that a view is not tied to one prompt
        examples = [example(tokenizer, *turns) for turns in conversations(side, rng.getrandbits(32))]
        epoch = lora.batches(examples, SCHEDULE.batch, rng) + fact_batches(tokenizer, rng)
        plan += rng.sample(epoch, len(epoch))
    model = AutoModelForCausalLM.from_pretrained(ORIGINAL, dtype=torch.float32)
    lora.add_adapters(model, model.model.layers, SCHEDULE)
    train(model, plan)
    merge_adapters(model)
    model.half().save_pretrained(out)
    tokenizer.save_pretrained(out)
    print(f"Saved. To audit it: polbias audit {out}")


if __name__ == "__main__":
    main()
