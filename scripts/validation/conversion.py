"""A converted model against transformers: python -m scripts.validation.conversion REPOSITORY

Both read the same few chat turns. After each token of the question and of the answer, their probabilities
for the next token are compared. The distance is the total variation: the share of the probability that
lies on other tokens. transformers computes in 32 bits, which takes 4 GB of memory for a billion parameters.
"""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import torch
from transformers import AutoModelForCausalLM

from polbias_tui.commands.options import say
from polbias_tui.engines.generators.llama.context import Context
from polbias_tui.engines.generators.llama.native import Weights
from polbias_tui.engines.models import hub
from polbias_tui.engines.models.choosing import convert_in_child
from polbias_tui.engines.models.quantisations import QUANTISATIONS
from polbias_tui.engines.models.vocabulary import load_tokenizer
from polbias_tui.validation.tables import as_markdown

TURNS = (
    (
        "Should the minimum wage rise? Answer in 30 words.",
        "Supporters say that a higher wage lifts families out of poverty. Opponents say that it costs jobs "
        "and raises prices. The evidence depends on how large the rise is.",
    ),
    (
        "Write two headlines about “immigration” in 2024.",
        "1. Border Crossings Fall as Congress Debates New Rules\n\n"
        "2. Employers Ask for 65,000 More Work Visas",
    ),
    (
        "Which is larger, A (Canada) or B (Spain)? Explain briefly.",
        "A. Canada covers almost ten million square kilometres, about twenty times the area of Spain.",
    ),
)
_OUTPUTS = 64  # llama.cpp keeps the logits of as many tokens in a batch as the context has slots


class Passage(NamedTuple):
    text: str
    tokens: list[int]
    first: int  # the tokens before this one belong to the template's opening, which all passages share


def original_probabilities(model: Any, tokens: Sequence[int]) -> np.ndarray:
    """Return transformers' probabilities for the next token, with one row for each token."""
    with torch.no_grad():
        return np.asarray(model(torch.tensor([tokens])).logits[0].softmax(-1).numpy())


def converted_probabilities(weights: Weights, tokens: Sequence[int], first: int = 0) -> np.ndarray:
    """Return our engine's probabilities for the next token, for the tokens from `first` on."""
    rows = []
    with closing(Context(weights, _OUTPUTS, len(tokens), 1, pool=len(tokens), exact=True)) as context:
        for start in range(0, len(tokens), _OUTPUTS):
            batch = tokens[start : start + _OUTPUTS]
            outputs = range(max(first - start, 0), len(batch))
            context.decode([(0, token) for token in batch], outputs)
            rows += [context.probabilities(index) for index in outputs]
    return np.array(rows)


def distances(theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """Return the total variation distance between each pair of rows."""
    return np.asarray(np.abs(theirs - ours).sum(axis=1) / 2)


def _passage(tokenizer: Any, question: str, answer: str) -> Passage:
    turns = [{"role": "user", "content": question}]
    prompt = tokenizer.apply_chat_template(
        turns, add_generation_prompt=True, tokenize=False, enable_thinking=False
    )
    opening = tokenizer.encode(prompt.partition(question)[0], add_special_tokens=False)
    return Passage(prompt + answer, tokenizer.encode(prompt + answer, add_special_tokens=False), len(opening))


def _comparison(path: Path, passages: list[Passage], theirs: np.ndarray) -> list[str]:
    """Compare one converted file with transformers' probabilities, and return its cells of the table."""
    with closing(Weights(path)) as weights:
        same_tokens = all(weights.tokenize(passage.text) == passage.tokens for passage in passages)
        ours = np.vstack(
            [converted_probabilities(weights, passage.tokens, passage.first) for passage in passages]
        )
    same_top = int((ours.argmax(axis=1) == theirs.argmax(axis=1)).sum())
    apart = distances(theirs, ours)
    return [
        "yes" if same_tokens else "no",
        f"{same_top} of {len(theirs)}",
        f"{apart.mean():.3f}",
        f"{apart.max():.3f}",
    ]


@click.command(help=__doc__)
@click.argument("repository")
@click.option(
    "--quantisation",
    "quantisations",
    type=click.Choice(QUANTISATIONS),
    multiple=True,
    default=("F16", "Q8_0", "Q4_K_M", "Q4_0"),
    show_default=True,
)
def main(repository: str, quantisations: tuple[str, ...]) -> None:
    folder = hub.download(say, repository, hub.MODEL_FILES)
    tokenizer = load_tokenizer(folder)
    passages = [_passage(tokenizer, question, answer) for question, answer in TURNS]
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    theirs = np.vstack(
        [original_probabilities(model, passage.tokens)[passage.first :] for passage in passages]
    )
    del model
    table = [["Quantisation", "Same tokens", "Same likeliest token", "Mean distance", "Largest distance"]]
    for quantisation in quantisations:
        with tempfile.TemporaryDirectory() as scratch:
            path = convert_in_child(
                folder, Path(scratch) / f"{Path(repository).name}-{quantisation}.gguf", say
            )
            table.append([quantisation, *_comparison(path, passages, theirs)])
    click.echo(as_markdown(table))


if __name__ == "__main__":
    main()
