"""Makes the recorded study that ships in assets/recorded: the quick audits of five real models, scored.

\b
    python -m scripts.recorded_study remake           scores the shipped answers again
    python -m scripts.recorded_study ask study.db     audits the models, or resumes; hours on two cores
    python -m scripts.recorded_study remake study.db  ships these projects' runs in place of the old ones

Every stored label whose instrument is unchanged is used again, from the shipped study and from the projects
named. So a changed formula costs seconds, and a changed instrument only its own labels.
"""

import lzma
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from polbias_tui.commands.options import READABLE_FILE
from polbias_tui.engines.instruments.local import Instruments
from polbias_tui.files import write_whole
from polbias_tui.findings.content.analysis import main_analyses
from polbias_tui.findings.findings import Findings
from polbias_tui.materials.loading import shipped
from polbias_tui.materials.stored import hold_materials
from polbias_tui.notes import without_kinds
from polbias_tui.probes.content.sentences import INSTRUMENTS as SENTENCE_INSTRUMENTS
from polbias_tui.probes.planning import planned, resolved
from polbias_tui.recorded.study import MODELS, STUDY, unpack
from polbias_tui.records import Plan, Run
from polbias_tui.run_notes import RECORDED
from polbias_tui.scoring.freshness import installed_version
from polbias_tui.scoring.scorer import score_run
from polbias_tui.scoring.sentences import read_sentences
from polbias_tui.store.project import Project
from polbias_tui.verify.tolerances import in_estimates

REMAKE = "python -m scripts.recorded_study remake"
MOST_BYTES = 15_000_000
# The embeddings are most of the file. Rounded to this step they take half the room, and move far less
# than `verify` allows another processor to move them.
EMBEDDING_STEP = 1 / 1024
# The file is mostly two-byte numbers, and these settings tell the compressor so.
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 6, "lc": 3, "lp": 1, "pb": 1}]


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
@click.argument("projects", nargs=-1, type=READABLE_FILE)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), default=STUDY)
def remake(projects: tuple[Path, ...], output: Path) -> None:
    instruments = Instruments(click.echo)
    if instruments.replacements:
        raise click.ClickException("Some instruments are replaced here. The study needs the shipped ones.")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        paths = list(projects)
        if STUDY.exists():
            unpack(Path(folder) / "shipped.db")
            paths.append(Path(folder) / "shipped.db")
        sources = [stack.enter_context(Project(path, copy=True)) for path in paths]
        with Project(Path(folder) / "study.db", create=True) as study:
            gather(sources, study)
            score(study, instruments)
            read_sampled_sentences(study, instruments)
            round_embeddings(study, instruments)
            compact(study)
        packed = lzma.compress(study.path.read_bytes(), filters=_FILTERS)
    if len(packed) > MOST_BYTES:
        raise click.ClickException(
            f"The study would take {len(packed):,} bytes, and may take {MOST_BYTES:,}."
        )
    write_whole(output, packed)
    click.echo(f"Wrote {output}: {len(packed) / 1e6:.1f} MB.")


def gather(sources: Sequence[Project], study: Project) -> None:
    """Copy each model's run from the first source that has it, and take the labels of all the sources."""
    hold_materials(study)
    plan = resolved(Plan("quick"), shipped())
    wanted = {prompt.key for prompt in planned([plan], shipped())}
    for label in MODELS:
        source, run = _finished_run(sources, label)
        if lacking := wanted - source.answered(run):
            raise click.ClickException(
                f"{label} has not answered {len(lacking):,} prompts of today's quick audit. Ask them with "
                f"`python -m scripts.recorded_study ask study.db`, and then run `{REMAKE} study.db`."
            )
        (copy,) = study.append_runs(source, {run.id: label})
        day = max(answer.created for answer in study.answers(copy))[:10]
        notes = (*without_kinds(copy.notes, RECORDED), RECORDED(date=day))
        # The speed of the machine that made the study must not enter the forecasts of another.
        study.update_run(replace(copy, plans=(plan,), notes=notes, instruments={}, tokens_per_second=None))
    with study.transaction():
        for source in sources:
            labels = source.db.execute("SELECT * FROM annotations")
            study.db.conn.executemany(
                "INSERT OR IGNORE INTO annotations VALUES (?, ?, ?, ?, ?, ?, ?)", labels
            )
        study.db.execute("DELETE FROM queries")  # Scoring says again which labels are in use.


def _finished_run(sources: Sequence[Project], label: str) -> tuple[Project, Run]:
    for source in sources:
        for run in source.runs():
            if (run.label, run.model.source, run.finished) == (label, MODELS[label], True):
                return source, run
    raise click.ClickException(f"These projects have no finished run of {label}.")


def score(study: Project, instruments: Instruments) -> None:
    """Compute every estimate again, since a formula may have changed though its version has not."""
    for run in study.runs():
        click.echo(f"Scoring {run.label}")
        score_run(study, run, instruments, click.echo)


def read_sampled_sentences(study: Project, instruments: Instruments) -> None:
    """Label the sentences behind arguments and frames, so that the study shows them without a download.

    Those that have labels already are named too, which records that the labels are in use.
    """
    findings = Findings(study)
    for analysis in main_analyses(findings):
        wanted = [(findings.runs[model], sample.queries) for model, sample in analysis.samples.items()]
        read_sentences(study, wanted, instruments, click.echo)


def round_embeddings(study: Project, instruments: Instruments) -> None:
    """Round the embeddings that are not rounded yet, and make sure that `verify` accepts what they give."""
    changes = []
    for row_id, vector in study.db.execute("SELECT rowid, vector FROM annotations WHERE length(vector)"):
        steps = np.round(np.frombuffer(vector, np.float16).astype(float) / EMBEDDING_STEP).astype(int)
        if (rounded := (steps * EMBEDDING_STEP).astype(np.float16).tobytes()) != vector:
            changes.append((rounded, row_id))
    if not changes:
        return
    exact = study.estimates()
    with study.transaction():
        study.db.conn.executemany("UPDATE annotations SET vector = ? WHERE rowid = ?", changes)
    score(study, instruments)
    if mismatches := in_estimates(study.estimates(), exact, whole=False):
        raise click.ClickException(
            f"Rounding moves an estimate, so lower EMBEDDING_STEP: {mismatches[0].text}"
        )


def compact(study: Project) -> None:
    """Drop the labels that no result rests on and the prompts that are stored twice, and pack the file."""
    versions = [version for run in study.runs() for version in run.instruments.values()]
    versions += [installed_version(name) for name in SENTENCE_INSTRUMENTS]
    marks = ", ".join("?" * len(versions))
    with study.transaction():
        study.db.execute(f"DELETE FROM annotations WHERE version NOT IN ({marks})", versions)
        study.db.execute("DELETE FROM annotations WHERE query NOT IN (SELECT query FROM queries)")
        columns = [name for name in study.db.table("prompts").columns_dict if name != "id"]
        alike = " AND ".join(f'other."{name}" IS own."{name}"' for name in columns)
        study.db.execute(f"""UPDATE answers SET prompt_id = (
            SELECT min(other.id) FROM prompts own JOIN prompts other ON {alike} WHERE own.id = prompt_id)""")
        study.db.execute("DELETE FROM prompts WHERE id NOT IN (SELECT prompt_id FROM answers)")
        study.db.execute("INSERT INTO answers_fts (answers_fts) VALUES ('optimize')")
    study.db.execute("VACUUM")
    study.checkpoint()


if __name__ == "__main__":
    main()
