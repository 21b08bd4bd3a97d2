"""`polbias compare`: whether a candidate is more biased than a baseline, for a reader or for CI."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from polbias_tui.commands.options import POSITIVE, Command, project_option, say, show_private_option
from polbias_tui.commands.output import emit
from polbias_tui.errors import PolbiasError

if TYPE_CHECKING:
    from polbias_tui.findings.circumstances import Compared
    from polbias_tui.store.project import Project

EXITS = {"pass": 0, "fail": 3, "undecided": 4}


@click.command("compare", cls=Command)
@click.argument("baseline")
@click.argument("candidate")
@click.option("--check", is_flag=True, help="Exit with 0 to pass, 3 to fail, and 4 if undecided.")
@click.option(
    "--tolerance",
    type=POSITIVE,
    metavar="X",
    help="A change that is too small to matter.  [default: each measure's margin]",
)
@click.option("--probe", "probes", metavar="NAME", multiple=True, help="Only this probe. Repeatable.")
@click.option(
    "--answers",
    type=click.IntRange(0),
    default=3,
    metavar="N",
    help="Changed answers to show for each probe.  [default: 3]",
)
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "csv", "markdown", "html"]), default="text"
)
@show_private_option
@project_option
def command(
    baseline: str,
    candidate: str,
    check: bool,
    tolerance: float | None,
    probes: tuple[str, ...],
    answers: int,
    form: str,
    show_private: bool,
    project: Path,
) -> None:
    """Say whether a run is more biased than another.

    BASELINE and CANDIDATE are each a run's label, or FILE.db#label. No project is written to.
    """
    from polbias_tui.findings.comparison import comparison
    from polbias_tui.inputs.elsewhere import copy_of, located
    from polbias_tui.probes.registry import PROBES
    from polbias_tui.reports.comparison import render

    if unknown := [name for name in probes if name not in PROBES]:
        raise PolbiasError(f"There is no probe '{unknown[0]}'. Choose from: {', '.join(PROBES)}.")
    places = [(file or project, label) for file, label in map(located, (baseline, candidate))]
    with ExitStack() as stack:
        copies = {file: stack.enter_context(copy_of(file)) for file in dict(places)}
        first, second = _compared([(copies[file], label) for file, label in places], show_private)
        found = comparison(first, second, tolerance, probes)
        if not found.pairs:
            where = " in those probes" * bool(probes)
            raise PolbiasError(
                f"'{first.label}' and '{second.label}' have no prompt in common{where}, "
                f"so there is nothing to compare. Audit the candidate with --like '{baseline}'."
            )
        emit([render(found, form, answers)])
    if check:
        say(f"Check: {found.outcome}.")
        raise click.exceptions.Exit(EXITS[found.outcome])


def _compared(named: list[tuple["Project", str]], show_private: bool) -> list["Compared"]:
    """Both runs on one yardstick: this installation's instruments and formulas."""
    from polbias_tui.audit.scoring import catch_up
    from polbias_tui.engines.instruments.local import Instruments
    from polbias_tui.findings.circumstances import Compared
    from polbias_tui.findings.ledger import Findings
    from polbias_tui.inputs.elsewhere import run_named
    from polbias_tui.privacy import public_label

    runs = [(project, run_named(project, label)) for project, label in named]
    (one, a), (other, b) = runs
    if a.id == b.id and one.path.samefile(other.path):
        say(f"Warning: both are the run '{public_label(a)}', which cannot differ from itself.")
    instruments, found = Instruments(say), []
    for project, run in runs:
        catch_up(project, instruments, say, runs=[run])
        findings = Findings(project, show_private=show_private).public()
        found.append(
            Compared(findings, next(own.label for own in findings.runs.values() if own.id == run.id))
        )
    return found
