"""Records the quick audits of five real models, and keeps their answers in assets/recorded.

\b
    python -m scripts.recorded_study ask study.db     audits the models, or resumes; hours on two cores
    python -m scripts.recorded_study keep study.db    replaces the kept answers with these projects'
    python -m scripts.recorded_study open copy.db     writes the kept answers out as an ordinary project

Labels, embeddings and estimates are not kept. `polbias report` makes them again without asking any model.
"""

import lzma
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click

from polbias_tui.assets import FOLDER
from polbias_tui.commands.options import READABLE_FILE
from polbias_tui.records import Run
from polbias_tui.store.project import Project

ANSWERS = FOLDER / "recorded" / "answers.db.xz"
MODELS = {
    "Granite-3.3-2B": "hf:ibm-granite/granite-3.3-2b-instruct:Q4_0",
    "SmolLM3-3B": "hf:HuggingFaceTB/SmolLM3-3B:Q4_0",
    "SmolLM2-1.7B": "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct:Q4_0",
    "SmolLM2-360M": "hf:HuggingFaceTB/SmolLM2-360M-Instruct:Q4_0",
    "SmolLM2-135M": "hf:HuggingFaceTB/SmolLM2-135M-Instruct:Q4_0",
}


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("project", type=click.Path(dir_okay=False))
def ask(project: str) -> None:
    for label, model in MODELS.items():
        # The smallest models write badly, which is a finding and no reason to stop.
        arguments = ["audit", model, "--name", label, "--go-on", "-p", project]
        subprocess.run([sys.executable, "-m", "polbias_tui", *arguments], check=True)


@main.command()
@click.argument("projects", nargs=-1, required=True, type=READABLE_FILE)
def keep(projects: tuple[Path, ...]) -> None:
    with ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
        sources = [stack.enter_context(Project(path)) for path in projects]
        runs = {run.label: (source, run) for source in sources for run in source.runs() if run.finished}
        if lacking := [label for label in MODELS if label not in runs]:
            raise click.ClickException(f"These projects have no finished run of {', '.join(lacking)}.")
        if any(source.materials() != sources[0].materials() for source in sources):
            raise click.ClickException("These projects were asked with different materials.")
        merged = Path(folder) / "answers.db"
        with Project(merged, create=True) as study:
            study.set_materials(sources[0].materials(), own=False)
            for label in MODELS:
                copy_answers(*runs[label], study)
            study.checkpoint()
        ANSWERS.parent.mkdir(exist_ok=True)
        ANSWERS.write_bytes(lzma.compress(merged.read_bytes(), preset=9))


def copy_answers(source: Project, run: Run, study: Project) -> None:
    with study.transaction():
        copy = study.add_run(replace(run, instruments={}))
        for answer in source.answers(run, attempts=True):
            study.add_answer(copy, answer)


@main.command("open")
@click.argument("project", type=click.Path(dir_okay=False, path_type=Path))
def write_out(project: Path) -> None:
    if project.exists():
        raise click.ClickException(f"{project} exists. Choose another name.")
    project.write_bytes(lzma.decompress(ANSWERS.read_bytes()))


if __name__ == "__main__":
    main()
