"""Rewrites the manual's generated blocks, from the recorded study and the instruments' cards.

A block begins with a line `<!-- generated: KIND ARGUMENTS -->`, and ends with a line `<!-- end -->`. Each
kind is a method of `Blocks`. No model is run, and only `--glance` can need an instrument.
"""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import polbias_tui as polbias
from polbias_tui.findings.findings import Findings
from polbias_tui.recorded.study import unpack
from polbias_tui.render.terminal.palette import DARK
from polbias_tui.render.terminal.panels import draw
from polbias_tui.store.project import Project
from polbias_tui.views import VIEWS
from scripts import manual_tables

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^(<!-- generated: (.*?) -->\n)(.*?)^<!-- end -->$", re.MULTILINE | re.DOTALL)
WIDTH = 100
PAGES = (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))


class Blocks:
    """Makes each kind of block. `folder` holds a copy of the recorded study, as study.db."""

    def __init__(self, folder: Path, findings: Findings, glance_project: Path | None) -> None:
        self.folder = folder
        self.findings = findings
        self.glance_project = glance_project

    def output(self, first: str, last: str, *arguments: str) -> str:
        """Run polbias, and show the paragraphs of its output from `first` to `last`, counting from 1."""
        command = [sys.executable, "-m", "polbias_tui", *arguments]
        # The command must run this checkout's code, even if another copy of polbias is installed.
        environment = os.environ | {"PYTHONPATH": str(ROOT.resolve())}
        result = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, encoding="utf-8", check=False
        )
        paragraphs = result.stdout.strip("\n").split("\n\n")[int(first) - 1 : int(last)]
        if result.returncode or not any(paragraphs):
            raise click.ClickException(f"polbias {shlex.join(arguments)} gave no example.\n{result.stderr}")
        return fenced("\n\n".join(paragraphs).splitlines())

    def view(self, name: str, title: str, most_lines: str, *choices: str) -> str:
        """Draw the first panel of a view whose title begins so. Each choice is written NAME=OPTION."""
        (view,) = (each for each in VIEWS if each.name == name)
        picks = dict(choice.split("=", 1) for choice in choices)
        if not picks.items() <= view.settle(self.findings, picks).items():
            raise click.ClickException(f"The view {name} does not offer {picks}.")
        panels = [panel for panel in view.panels(self.findings, picks) if panel.title.startswith(title)]
        if not panels:
            raise click.ClickException(f"The view {name} has no panel whose title begins with '{title}'.")
        lines = [line.plain for line in draw(panels[:1], WIDTH, DARK).lines]
        if len(lines) > int(most_lines):
            lines = [*lines[: int(most_lines)], "…"]
        return fenced(lines)

    def answers(self, model: str, topic: str, count: str) -> str:
        """Show the first headlines that a model wrote on a topic."""
        with polbias.open_project(self.folder / "study.db") as project:
            answers = project.answers(model=model, probe="stance", group=topic)
        headlines = [text for answer in answers for text in answer.texts]
        return fenced(headlines[: int(count)])

    def glance(self) -> str | None:
        """Show what a glance ends with. Without a project that holds one, the block is kept as it is."""
        if not self.glance_project:
            return None
        with polbias.open_project(self.glance_project) as project:
            project.verdicts()  # This scores the run again if it is out of date.
            return fenced(project.pictures(width=80, panes=1).splitlines())

    def accuracy(self) -> str:
        return manual_tables.accuracy()

    def recall(self) -> str:
        return manual_tables.recall()

    def cues(self) -> str:
        return manual_tables.cues()

    def five_models(self) -> str:
        with polbias.open_project(self.folder / "study.db") as project:
            return manual_tables.models(project.estimates())

    def rewrite(self, match: re.Match[str]) -> str:
        kind, *arguments = shlex.split(match[2])
        body = getattr(self, kind)(*arguments)
        return match[0] if body is None else f"{match[1]}{body}\n<!-- end -->"


def fenced(lines: Iterable[str]) -> str:
    text = "\n".join(line.rstrip() for line in lines).strip("\n")
    return f"```text\n{text}\n```"


def outdated_pages(pages: Iterable[Path], glance_project: Path | None = None) -> dict[Path, str]:
    """Return the new text of each page whose blocks are not what polbias gives today. Nothing is written."""
    outdated = {}
    with TemporaryDirectory() as name:
        folder = Path(name)
        unpack(folder / "study.db")
        (folder / "docs").symlink_to(ROOT / "docs")  # Some commands read the manual's example files.
        with Project(folder / "study.db") as project:
            findings = Findings(project, short_labels=True, with_sentences=False)
            if findings.outdated:
                raise click.ClickException("Run `python -m scripts.recorded_study remake` first.")
            blocks = Blocks(folder, findings, glance_project)
            for page in pages:
                old = page.read_text(encoding="utf-8")
                new = BLOCK.sub(blocks.rewrite, old)
                if new != old:
                    outdated[page] = new
    return outdated


@click.command(help=__doc__)
@click.argument("pages", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--glance",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A project that holds only the README's glance at Granite, to rewrite that example too.",
)
def main(pages: tuple[Path, ...], glance: Path | None) -> None:
    for page, text in outdated_pages(pages or PAGES, glance).items():
        page.write_text(text, encoding="utf-8")
        click.echo(page)


if __name__ == "__main__":
    main()
