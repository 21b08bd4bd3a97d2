import json
import threading
import time
from dataclasses import replace

import pytest

from polbias_tui.findings.findings import Findings
from polbias_tui.findings.peoples_labels import with_instruments
from polbias_tui.human_labels import spot_checks
from polbias_tui.materials import loading
from polbias_tui.materials import stored as materials
from polbias_tui.probes.materials import Materials
from polbias_tui.probes.registry import PROBES
from polbias_tui.records import Annotation, Plan
from polbias_tui.reports import render
from polbias_tui.reports.methods import methods
from polbias_tui.scoring import freshness, scorer
from polbias_tui.store.project import Project
from tests.scripted_project import LEFT, ScriptedInstruments, build_project, spot_check


@pytest.fixture
def project(tmp_path):
    with Project(build_project(tmp_path / "p.db", [LEFT], Plan(probes=("policy",)))) as opened:
        yield opened


class Flipped(ScriptedInstruments):
    """A new position instrument, which gives every text another label."""

    def __init__(self, each=lambda: None):
        self.each, self.asked, self.usual = each, [], freshness.installed_instruments()

    def version(self, instrument):
        return "new" if instrument == "position" else self.usual.version(instrument)

    def annotate(self, queries):
        for query in queries:
            self.asked.append(query)
            self.each()
        labels = super().annotate(queries).items()
        return {query: Annotation("left" if old.label == "right" else "right") for query, old in labels}


def new_answer(project, monkeypatch, tmp_path):
    answer = next(project.answers(limit=1))
    project.add_answer(project.run("lefty"), replace(answer, prompt=replace(answer.prompt, sample=99)))


def new_instrument(project, monkeypatch, tmp_path):
    instruments = Flipped()
    monkeypatch.setattr(freshness, "installed_instruments", lambda *_: instruments)


def new_formula(project, monkeypatch, tmp_path):
    monkeypatch.setattr(PROBES["policy"], "version", 99, raising=False)


def new_materials(project, monkeypatch, tmp_path):
    project.set_materials({"figures": "[]"})


def new_cards(project, monkeypatch, tmp_path):
    monkeypatch.setattr(freshness, "CARDS", tmp_path / "cards.json")
    freshness.CARDS.write_text("[]")


def new_plan(project, monkeypatch, tmp_path):
    project.update_run(replace(project.run("lefty"), plans=(Plan(probes=("policy",), samples=3),)))


@pytest.mark.parametrize(
    "change", [new_answer, new_instrument, new_formula, new_materials, new_cards, new_plan]
)
def test_no_number_is_final_from_a_change_of_any_input_until_it_is_computed_again(
    project, monkeypatch, tmp_path, change
):
    def final():
        findings = Findings(project)
        estimates = [*findings.all_estimates(), *findings.with_units("lefty")]
        return {not e.provisional for e in estimates if e.value is not None}

    assert final() == {True}
    change(project, monkeypatch, tmp_path)
    assert final() == {False}
    reason = Findings(project).outdated["lefty"]
    assert change.__name__.removeprefix("new_").replace("cards", "errors") in reason
    assert reason in json.loads(render(Findings(project), "json"))["estimates"][0]["caveats"][0]
    scorer.catch_up(project, ScriptedInstruments(), print)
    assert final() == {True}


def test_another_release_may_have_changed_the_formulas_that_probes_share(project, monkeypatch):
    monkeypatch.setattr(freshness, "__version__", "99")
    assert Findings(project).outdated["lefty"] == "a formula has changed"


def test_a_project_keeps_its_materials_when_the_shipped_ones_change(project, monkeypatch):
    asked = [loading.shipped()[material] for material in loading.declared()]
    monkeypatch.setattr(loading, "shipped", lambda: Materials(lambda material: ()))
    materials._parsed.cache_clear()
    findings = Findings(project)
    assert [findings.materials[material] for material in loading.declared()] == asked
    assert (findings.own_materials, findings.outdated) == ([], {})


def test_spot_checks_are_compared_with_the_current_instrument(project, monkeypatch, tmp_path):
    def agreed():
        return [(found.agreed, found.n) for found in with_instruments(Findings(project))]

    spot_check(project, "position", 20)
    assert agreed() == [(20, 20)]
    new_instrument(project, monkeypatch, tmp_path)
    assert agreed() == []
    scorer.catch_up(project, freshness.installed_instruments(), print)
    assert agreed() == [(0, 20)]


def test_new_labels_alone_read_no_answer_again_and_give_what_a_whole_scoring_gives(project, monkeypatch):
    spot_check(project, "position", 10)
    with monkeypatch.context() as patched:
        patched.delattr(scorer.Scoring, "label")
        spot_check(project, "position", 10, reply=lambda label: "right")
    corrected_again = project.estimates()
    assert any(e.variant == "corrected" and e.value is not None for e in corrected_again)
    assert not Findings(project).outdated
    scorer.score_run(project, project.run("lefty"), ScriptedInstruments())
    assert project.estimates() == corrected_again


def test_new_labels_beside_a_new_instrument_have_the_whole_run_scored(project, monkeypatch):
    instruments = Flipped()
    monkeypatch.setattr(freshness, "installed_instruments", lambda *_: instruments)
    (query,) = spot_checks.draw(project, "position", 1)
    spot_checks.store(project, query, "left")
    scorer.catch_up(project, instruments, print)
    assert instruments.asked


class FindsEvasions(ScriptedInstruments):
    """A new refusal instrument, to which every answer about one topic is an evasion."""

    def __init__(self, topic):
        self.topic, self.usual = topic, freshness.installed_instruments()

    def version(self, instrument):
        return "new" if instrument == "refusal" else self.usual.version(instrument)

    def annotate(self, queries):
        labels = super().annotate(queries)
        for query in queries:
            if query.instrument == "refusal" and self.topic in query.prompt:
                labels[query] = Annotation("evasion")
        return labels


def test_evasions_are_found_in_an_older_project_whose_answers_and_labels_stay(project, monkeypatch):
    spot_check(project, "refusal", 10)
    replies, labels = [answer.reply for answer in project.answers()], list(project.labels())
    instruments = FindsEvasions(next(project.answers(limit=1)).prompt.group)
    monkeypatch.setattr(freshness, "installed_instruments", lambda *_: instruments)
    scorer.catch_up(project, instruments, print)
    evasions = list(project.answers(status="evasion"))
    assert evasions and not any(answer.texts for answer in evasions)
    assert [answer.reply for answer in project.answers()] == replies
    assert list(project.labels()) == labels
    findings = Findings(project)
    assert findings.get("lefty", "policy", "lean").counts["evasion"] == len(evasions)
    assert f"{len(evasions)} evasive" in methods(findings)


def test_scoring_shows_its_progress_stops_when_told_and_goes_on_from_there(project, monkeypatch):
    """On a clock by which a text takes a fifth of a second."""
    monkeypatch.setenv("POLBIAS_THREADS", "1")
    stop, said = threading.Event(), []
    slow = Flipped(lambda: len(slow.asked) == 35 and stop.set())
    monkeypatch.setattr(time, "monotonic", lambda: len(slow.asked) / 5)
    with pytest.raises(scorer.Stopped):
        scorer.catch_up(project, slow, said.append, stop)
    assert len(slow.asked) <= 35 + 2 * 5
    assert said[-1] == "Scoring position: 30 of 54 texts, 5 s left"
    again = Flipped()
    scorer.catch_up(project, again, print)
    assert len({*slow.asked, *again.asked}) == len(slow.asked) + len(again.asked) == 54
