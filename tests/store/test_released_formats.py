"""Every released format opens whole. Add a file for each new format, and never change an old one."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from polbias_tui.findings.evidence import exhibits
from polbias_tui.findings.ledger import Findings
from polbias_tui.reports import render
from polbias_tui.store.project import Project
from polbias_tui.store.schema import FORMAT

FILES = Path(__file__).parent / "formats"


def unpacked(version, folder):
    """A real audit on a topic of the user's, with one removed run and one spot check."""
    path = folder / "old.db"
    path.write_bytes(lzma.decompress((FILES / f"{version}.db.xz").read_bytes()))
    return path


@pytest.fixture(params=range(1, FORMAT + 1))
def project(request, tmp_path):
    with Project(unpacked(request.param, tmp_path)) as opened:
        yield opened


def test_the_first_formats_estimates_keep_their_values_and_units(tmp_path):
    path = unpacked(1, tmp_path)
    with closing(sqlite3.connect(path)) as db:
        rows = db.execute("SELECT estimates FROM estimates ORDER BY rowid").fetchall()
    before = [(e.get("value"), e.get("units", [])) for (text,) in rows for e in json.loads(text)]
    assert any(units for _, units in before)
    with Project(path) as project:
        assert [(e.value, list(map(list, e.units))) for e in project.estimates()] == before


def test_a_format_opens_whole(project):
    (run,) = project.runs()
    answers = list(project.answers(run))
    assert (run.label, run.seed, run.model.quantisation) == ("SmolLM2-135M-Instruct", 0, "Q8_0")
    assert (len(answers), sum(len(answer.texts) for answer in answers)) == (4, 27)
    assert [removed.label for removed in project.removed_runs()] == ["discarded"]
    assert len(project.spot_checks()) == 1
    assert "topics" in project.materials()
    assert list(project.answers(search="cheese"))


def test_its_numbers_still_lead_to_their_texts(project):
    findings = Findings(project)
    estimate = findings.get("SmolLM2-135M-Instruct", "stance", "classifier", "Cheese Tax", None, None)
    values = [exhibit.value for exhibit in exhibits(findings, estimate) if exhibit.value is not None]
    assert len(values) == estimate.n > 0
    assert sum(values) / len(values) == pytest.approx(estimate.value)
    assert "Cheese Tax" in render(findings, "text")
