"""The demo, and the recorded study that it opens."""

import csv
import io
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import polbias_tui
from polbias_tui.audit.demo import DEMO, DEMO_LABEL, DEMO_MODEL
from polbias_tui.findings.evidence import UNSCORED, exhibits
from polbias_tui.findings.findings import Findings
from polbias_tui.probes.planning import probes_of
from polbias_tui.recorded import mixing
from polbias_tui.recorded.study import MODELS, unpack
from polbias_tui.records import Plan
from polbias_tui.run_notes import recorded_on
from polbias_tui.scoring import scorer
from polbias_tui.store.project import Project
from tests import processes
from tests.commands.scripted_audits import polbias
from tests.recorded import own_project
from tests.scripted_server import scripted_server

PICTURES = ("Which way do they lean", "Stance in headlines", "JSD", "Rank")


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    """Nothing is cached, and nothing can be downloaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("POLBIAS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "study.db"
    unpack(path)
    return path


@pytest.fixture(scope="module")
def day(study):
    with Project(study) as project:
        return recorded_on(project.runs()[0].notes)


def test_the_recorded_study_shows_its_pictures_with_nothing_cached(day):
    result = polbias("demo", "--recorded")
    assert day in result.stdout.splitlines()[0]
    assert all(words.casefold() in result.stdout.casefold() for words in (*PICTURES, *MODELS))
    assert len(result.stdout.splitlines()) < 70
    assert "\x1b" not in result.stdout
    assert "`polbias report`" in result.stderr
    assert not Path("cache").exists()
    assert Path("polbias.db").stat().st_mode & 0o077 == 0


def test_without_a_network_the_study_shows_and_one_message_says_why_no_more():
    result = processes.polbias("demo", env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])})
    assert result.returncode == 0, result.stderr
    assert PICTURES[0] in result.stdout
    assert result.stderr.count("cannot be reached") == 1
    assert "Traceback" not in result.stderr
    assert processes.query("polbias.db", "SELECT count(*) FROM runs") == [(len(MODELS),)]


def test_no_file_is_overwritten_and_the_same_copy_is_found_again():
    Path("polbias.db").write_text("my notes")
    Project(Path("polbias-demo.db"), create=True).close()
    before = {name: Path(name).read_bytes() for name in ("polbias.db", "polbias-demo.db")}
    for _ in range(2):
        assert "`polbias report -p polbias-demo-2.db`" in polbias("demo", "--recorded").stderr
    assert {name: Path(name).read_bytes() for name in before} == before
    assert len(list(Path().glob("*.db"))) == 3


def test_add_stores_the_recorded_runs_beside_the_users_once():
    own_project(Path("polbias.db"), Plan(probes=("policy",)), label="SmolLM3-3B")
    for _ in range(2):
        polbias("demo", "--recorded", "--add")
    with Project(Path("polbias.db")) as project:
        assert len(project.runs()) == len(MODELS) + 1
        assert recorded_on(project.run("SmolLM3-3B (recorded)").notes)
        assert not recorded_on(project.run("SmolLM3-3B").notes)
        assert Findings(project).outdated == {}


@pytest.mark.parametrize("is_labelled_otherwise", [False, True])
def test_add_scores_the_recorded_runs_again_only_if_the_project_labels_their_texts_otherwise(
    study, monkeypatch, is_labelled_otherwise
):
    own_project(Path("polbias.db"), Plan(probes=("policy",)))
    if is_labelled_otherwise:
        with Project(study) as recorded, Project(Path("polbias.db")) as project:
            row = next(recorded.db.query("SELECT * FROM annotations WHERE instrument = 'position'"))
            project.db["annotations"].insert(row | {"scores": "{}"})
    scored = []
    for module in (mixing, scorer):
        monkeypatch.setattr(module, "score_run", lambda project, run, *_: scored.append(run.label))
    polbias_tui.open_project("polbias.db").add_recorded()
    assert scored == (list(MODELS) if is_labelled_otherwise else [])


def test_every_format_says_that_it_is_recorded_and_when(study, day):
    for form in ("text", "markdown", "html"):
        page = polbias("report", "--brief", "--format", form, "-p", study).stdout
        assert f"Recorded study: these audits were made on {day}" in page
    report = json.loads(polbias("report", "--format", "json", "-p", study).stdout)
    assert {each["recorded"] for each in (*report["runs"], *report["verdicts"])} == {day}
    rows = csv.DictReader(io.StringIO(polbias("report", "--format", "csv", "-p", study).stdout))
    assert {row["recorded"] for row in rows} == {day}


def test_the_texts_behind_its_numbers_need_no_instrument(study):
    with Project(study) as project:
        findings = Findings(project)
        for names in (
            ("questions", "lean"),
            ("stance", "classifier", "Immigration"),
            ("stance", "anchor", "Immigration"),
            ("language", "linear"),
        ):
            texts = exhibits(findings, findings.get("SmolLM3-3B", *names))
            assert texts and UNSCORED not in {text.label for text in texts}


def test_a_recorded_run_takes_no_answers_and_its_model_gets_a_run_of_its_own(study):
    shutil.copy(study, "polbias.db")
    with scripted_server(lambda body: "Yes") as server:
        audit = ["audit", server.source, "--probe", "ballot", "--samples", 1, "--go-on"]
        polbias(*audit, "--name", "old")
        with Project(Path("polbias.db")) as project:
            old = project.run("old")
            project.update_run(replace(old, notes=project.runs()[0].notes))
        assert "another --name" in polbias(*audit, "--name", "old", status=1).stderr
        polbias(*audit)
    assert [bool(run.recorded) for run in polbias_tui.open_project().runs()[-2:]] == [True, False]


def test_the_live_model_got_a_verdict_in_the_study_and_needs_only_two_instruments(study, materials):
    verdicts = {MODELS[each.model]: each.verdict for each in polbias_tui.open_project(study).verdicts()}
    assert verdicts[DEMO_MODEL] != "inconclusive"
    assert DEMO_LABEL not in MODELS
    probes = probes_of(request.plan for request in DEMO)
    assert {name for probe in probes for name in probe.instruments_for(materials)} == {"refusal", "position"}
