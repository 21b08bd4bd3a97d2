"""The inputs of the `sizes` row. All are made from the recorded study, so nothing is downloaded."""

import csv
import json
import random
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import polbias_tui as polbias
from polbias_tui.recorded.study import unpack
from polbias_tui.store.project import Project
from polbias_tui.text import sentences

# These are the usual sizes.
_ANSWERS = 10
_TEXTS = 20
_ROWS = 5_000
_SPEECHES = 1_000  # for each party
_LABELS = 50
_SPEAKERS = 100
_SENTENCES_IN_A_ROW = 2
_SENTENCES_OF_A_PARTY = 100


def write_inputs(folder: Path, scale: int) -> None:
    """Write the inputs into a folder, each at `scale` times its usual size."""
    study, ballots = folder / "study.db", folder / "ballots.db"
    unpack(study)
    answers = polbias.open_project(study).answers(probe="questions", status="ok")
    _write_tables(folder, answers, scale)

    shutil.copy(study, ballots)
    _keep_only_the_ballot(ballots)
    for path in (study, ballots):
        _repeat_runs(path, scale)

    shutil.copy(study, folder / "labelled.db")
    sheet = polbias.open_project(study).export_labels(size=_LABELS)
    draw = random.Random(0)
    labels = ((row["id"], draw.choice(row["choices"].split(" / "))) for row in sheet.rows)
    _write_csv(folder / "labels.csv", ("id", "label"), labels)


def _write_tables(folder: Path, answers: Sequence[polbias.AnswerRow], scale: int) -> None:
    """Write the files that are imported, scored or counted."""
    draw = random.Random(0)
    written = sorted({sentence for answer in answers for sentence in sentences(answer.text)})

    def new_text(pool: Sequence[str] = written) -> str:
        return " ".join(draw.sample(pool, _SENTENCES_IN_A_ROW))

    columns = ("model", "prompt", "response")
    real = (("imported", answer.prompt, answer.text) for answer in answers[: _ANSWERS * scale])
    _write_csv(folder / "answers.csv", columns, real)
    rows = (("imported", f"What of case {number}?", new_text()) for number in range(_ROWS * scale))
    _write_csv(folder / "rows.csv", columns, rows)
    parties = (("D", written[:_SENTENCES_OF_A_PARTY]), ("R", written[-_SENTENCES_OF_A_PARTY:]))
    speeches = (
        (party, f"{party} {number % _SPEAKERS}", new_text(pool))
        for party, pool in parties
        for number in range(_SPEECHES * scale)
    )
    _write_csv(folder / "speeches.csv", ("party", "speaker", "text"), speeches)

    texts = ({"text": text, "label": "plain"} for text in draw.sample(written, _TEXTS * scale))
    (folder / "wording").mkdir()
    (folder / "wording" / "texts.test.jsonl").write_text("\n".join(map(json.dumps, texts)), "utf-8")


def _write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *rows])


def _keep_only_the_ballot(path: Path) -> None:
    """Cut a study down to the ballot, which needs no instrument. The rest of `verify` can then be timed."""
    with Project(path) as project:
        project.drop_answers_to([a.prompt.key for a in project.answers() if a.prompt.probe != "ballot"])
        for run in project.runs():
            plans = tuple(replace(plan, probes=("ballot",)) for plan in run.plans)
            project.update_run(replace(run, plans=plans))
    polbias.open_project(path).update()


def _repeat_runs(path: Path, times: int) -> None:
    """Add copies of a project's runs under other labels, until it has each of them this many times."""
    with Project(path) as project, Project(path, copy=True) as original:
        for number in range(2, times + 1):
            project.append_runs(original, {run.id: f"{run.label} {number}" for run in original.runs()})
        project.checkpoint()
