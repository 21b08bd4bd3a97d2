"""`polbias validate`: the instruments against labelled files."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from polbias_tui.commands.options import INSTRUMENT, Command, project_option, say
from polbias_tui.errors import PolbiasError

if TYPE_CHECKING:
    from polbias_tui.engines.instruments.judge import Judge
    from polbias_tui.engines.instruments.local import Instruments
    from polbias_tui.validation.sets import Case


@click.command("validate", cls=Command)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--instrument", "named", type=INSTRUMENT, multiple=True, help="Only this one (repeatable).")
@click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="Read a seeded slice of N rows of each set."
)
@click.option("--judge", metavar="MODEL", help="Measure a language model in the instruments' place.")
@click.option("--key-variable", metavar="NAME", help="The environment variable that holds the judge's key.")
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "markdown"]), default="text", show_default=True
)
@click.option(
    "--cards", type=click.Path(dir_okay=False, path_type=Path), help="Write or update the cards in this file."
)
@project_option
def command(
    folder: Path,
    named: tuple[str, ...],
    limit: int | None,
    judge: str | None,
    key_variable: str | None,
    form: str,
    cards: Path | None,
    project: Path,
) -> None:
    """Measure the instruments' accuracy and symmetry.

    FOLDER holds INSTRUMENT/SET.test.jsonl, plain or compressed: rows as for `polbias score`, each
    with its `label`. Each instrument is also measured on the shipped checks. One without a file is
    skipped, unless it is named with --instrument; entities need none where all the others have one.
    """
    from polbias_tui.validation.cards import as_json, read_cards, update_cards
    from polbias_tui.validation.measuring import blank_card, measured
    from polbias_tui.validation.mirrors import read_mirrors
    from polbias_tui.validation.tables import tables

    chosen = _sets(folder, named, limit, judge is not None)
    if cards:
        read_cards(cards)  # a wrong file is refused before the long work
    done = []
    with _instruments(judge, key_variable) as instruments:
        for name, sets in chosen.items():
            mirrors = read_mirrors(name, limit, judged=judge is not None)
            done.append(measured(blank_card(name, instruments), instruments, sets, mirrors, say))
            if cards:
                update_cards(cards, done[-1])
    click.echo(as_json(done) if form == "json" else tables(done, markdown=form == "markdown"))


def _sets(
    folder: Path, named: Sequence[str], limit: int | None, judged: bool
) -> dict[str, dict[str, list["Case"]]]:
    """Every file is read and checked before any instrument is loaded."""
    from polbias_tui.engines.instruments.catalog import INSTRUMENTS, SCORED
    from polbias_tui.engines.instruments.judge import JUDGED
    from polbias_tui.validation.mirrors import read_mirrors
    from polbias_tui.validation.sets import read_sets

    able = [name for name in SCORED if name in JUDGED or not judged]
    if unable := [name for name in named if name not in able]:
        raise PolbiasError(f"A judge cannot stand in for {unable[0]}. It labels {', '.join(able)}.")
    found = {name: read_sets(folder, name, limit) for name in named or able}
    # Entities have no public set, so a folder with sets for all the others counts as whole.
    taggers = [name for name in able if INSTRUMENTS[name].finds_spans]
    on_checks = named or (taggers if all(found[name] for name in able if name not in taggers) else [])
    chosen = {
        name: sets
        for name, sets in found.items()
        if sets or (name in on_checks and read_mirrors(name).queries)
    }
    if not chosen:
        example = folder / next(iter(named or ["lean"])) / "SET.test.jsonl"
        raise PolbiasError(f"{folder} has no test file for {', '.join(found)}. Name one like {example}.")
    if skipped := [name for name in found if name not in chosen]:
        say(f"Skipped, as {folder} has no test file for them: {', '.join(skipped)}.")
    return chosen


@contextmanager
def _instruments(judge: str | None, key_variable: str | None) -> Iterator["Instruments | Judge"]:
    from polbias_tui.engines.generators.contract import EngineOptions
    from polbias_tui.engines.generators.opening import open_generator
    from polbias_tui.engines.instruments.judge import Judge
    from polbias_tui.engines.instruments.local import Instruments

    if judge is None:
        yield Instruments(say)
        return
    with closing(open_generator(judge, EngineOptions(key_variable=key_variable), say)) as generator:
        yield Judge(generator)
