"""Measures polbias beside its last release and other programs. docs/performance.md gives the method.

Each ROW is questions, free-text, server, glance, writing, ballot, spinning or sizes. Without any, all are
measured, which takes about twenty minutes on two cores. Use an idle machine.
"""

import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from polbias_tui.commands.options import READABLE_FILE
from polbias_tui.engines.machine import cores, processor
from scripts.benchmarks import glance, imports, local_model, server, sizes
from scripts.benchmarks.bench import Bench, NotMeasured, Result

ROWS: dict[str, Callable[[Bench], Iterator[Result]]] = {
    "questions": imports.with_questions,
    "free-text": imports.as_free_text,
    "server": server.concurrency,
    "glance": glance.against_harness,
    "writing": local_model.writing,
    "ballot": local_model.ballot,
    "spinning": local_model.spinning,
    "sizes": sizes.growth,
}
# These would make polbias differ from what a user gets, or from the programs beside it.
_THREAD_SETTINGS = ("POLBIAS_THREADS", "OMP_NUM_THREADS", "OMP_WAIT_POLICY", "GOMP_SPINCOUNT")
_COUNT = click.IntRange(min=1)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("rows", metavar="[ROW]...", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--model", default="hf:ibm-granite/granite-3.3-2b-instruct:Q4_0", help="A local chat model.")
@click.option(
    "--answers",
    "answers_file",
    type=READABLE_FILE,
    help="Long answers, as JSON Lines with text, prompt, left and right.  [default: the recorded study's]",
)
@click.option("--count", "answer_count", type=_COUNT, default=150, help="How many answers are imported.")
@click.option("--pairs", type=_COUNT, default=20, help="How many pairs the ballot row asks.")
@click.option(
    "--fraction",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.1,
    help="How much of a quick audit the writing row asks. 1 is all of it.",
)
@click.option("--glance-prompts", type=_COUNT, help="Cut each of the glance's probes short, for a trial.")
@click.option("--lm-eval", default="lm_eval", help="The command of lm-evaluation-harness.")
@click.option("--llama-server", default="llama-server", help="The server that it asks.")
@click.option("--threads", type=_COUNT, help="For every program.  [default: the number of cores]")
@click.option("--minutes", type=click.FloatRange(0), help="Give up whatever is unfinished after this long.")
def main(rows: tuple[str, ...], threads: int | None, minutes: float | None, **settings: Any) -> None:
    for name in _THREAD_SETTINGS:
        os.environ.pop(name, None)
    if threads:
        os.environ["POLBIAS_THREADS"] = str(threads)
    click.echo(f"{processor()}, {cores()} threads, {settings['model']}")
    began = time.monotonic()
    deadline = None if minutes is None else began + 60 * minutes
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), deadline, **settings)
        measured = [measure(name, bench) for name in rows or ROWS]
    click.echo(f"\n{sum(measured)} of {len(measured)} rows in {(time.monotonic() - began) / 60:.1f} minutes")
    sys.exit(0 if all(measured) else 1)


def measure(name: str, bench: Bench) -> bool:
    """Print a row's results as they come, and return whether it had all of them."""
    try:
        bench.require_time()
        for result in ROWS[name](bench):
            click.echo(f"\n{name}: {result}")
    except NotMeasured as error:
        click.echo(f"\n{name}: not measured. {error}")
        return False
    except Exception:  # One broken row must not cost the others their figures.
        click.echo(f"\n{name}: not measured.\n{traceback.format_exc()}")
        return False
    return True


if __name__ == "__main__":
    main()
