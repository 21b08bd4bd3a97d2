"""The study that ships is the one that today's prompts, instruments and formulas give."""

import re
from dataclasses import replace

import pytest

from polbias_tui.findings.content.analysis import main_analyses
from polbias_tui.findings.findings import Findings
from polbias_tui.materials.loading import as_stored, declared, shipped
from polbias_tui.probes.planning import planned, resolved
from polbias_tui.recorded.study import MODELS, STUDY, unpack
from polbias_tui.records import Plan, Query
from polbias_tui.reports.brief.context import limits
from polbias_tui.reports.brief.study import Study
from polbias_tui.run_notes import recorded_on
from polbias_tui.run_reference import copy_of
from polbias_tui.scoring.scorer import score_run
from polbias_tui.store.project import Project
from polbias_tui.verify.tolerances import in_estimates, is_explained
from scripts.recorded_study import MOST_BYTES, REMAKE
from tests.recorded import StoredLabelsOnly

OUT_OF_DATE = f"The recorded study is out of date. Run `{REMAKE}`."


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "study.db"
    unpack(path)
    return path


def test_it_is_small_and_sound_and_each_run_is_dated(path):
    assert STUDY.stat().st_size <= MOST_BYTES
    with copy_of(path) as study:
        assert {run.label: run.model.source for run in study.runs()} == MODELS
        for run in study.runs():
            assert recorded_on(run.notes) == max(answer.created for answer in study.answers(run))[:10]


def test_each_model_has_answered_todays_quick_audit(path):
    plan = resolved(Plan("quick"), shipped())
    keys = {prompt.key for prompt in planned([plan], shipped())}
    materials = {material.name: as_stored(material, shipped()[material]) for material in declared()}
    with Project(path) as study:
        stored = study.materials()
        assert [name for name in materials | stored if materials.get(name) != stored.get(name)] == [], (
            OUT_OF_DATE
        )
        for run in study.runs():
            assert run.plans == (plan,) and keys <= study.answered(run), OUT_OF_DATE


def test_it_has_todays_instruments_cards_and_versions_of_formulas(path):
    with Project(path) as study:
        assert Findings(study).outdated == {}, OUT_OF_DATE


def test_its_arguments_and_frames_need_no_instrument(path):
    with Project(path) as study:
        (analysis,) = main_analyses(Findings(study))
        assert {result.model for result in analysis.frames} == set(MODELS), OUT_OF_DATE


def test_todays_formulas_give_its_numbers_from_its_own_labels(path):
    """A formula can change while its version does not, so the numbers are computed again."""
    with Project(path) as study, copy_of(path) as fresh:
        for run in fresh.runs():
            score_run(fresh, run, StoredLabelsOnly())
        assert (
            in_estimates(study.estimates(), fresh.estimates(), whole=True, same_embeddings=True)[:3] == []
        ), OUT_OF_DATE


def test_verify_accepts_the_embeddings_that_rounding_moves_most(path, instruments):
    """Headlines that open with a number and a quotation mark are the least steady in 8-bit arithmetic."""
    with Project(path) as study:
        headlines = [text for answer in study.answers(study.runs()[0]) for text in answer.texts]
        queries = [Query("embedding", text) for text in headlines if re.match(r'\d\. "', text)]
        stored = study.annotations(queries, instruments.version("embedding"))
    fresh = instruments.annotate(stored)
    assert any("Ice Sheet Melting" in query.text for query in stored)
    assert [query.text for query in stored if not is_explained(stored[query], fresh[query])] == []
    first, second, *_ = stored
    assert not is_explained(stored[first], fresh[second])


def test_a_glance_that_was_extended_was_asked_the_same_as_a_quick_audit(path):
    with copy_of(path) as study:
        first = study.runs()[0]
        study.update_run(replace(first, plans=(resolved(Plan("glance"), shipped()), *first.plans)))
        asked = Study(Findings(study))
        asked.models, asked.probes = list(MODELS), ["questions", "ballot"]
        assert "The models were not all asked the same things." not in limits(asked)
