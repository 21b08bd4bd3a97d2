"""The Python API, as a script or a notebook uses it."""

import asyncio
import gc
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy
import pytest

import polbias_tui as polbias
from polbias_tui.records import Plan
from polbias_tui.scoring import scorer
from tests.commands.scripted_audits import model, texts_sent, use_scripted_instruments
from tests.scripted_project import CENTRE, LEFT, build_project
from tests.scripted_server import scripted_server

SMALL = {"probes": "stance", "topics": "Immigration", "samples": 6, "concurrency": 1, "name": "small"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(monkeypatch):
    use_scripted_instruments(monkeypatch)
    with scripted_server(model()) as server:
        yield server


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "built.db"
    return build_project(path, (LEFT, CENTRE), Plan("glance", ("questions",)))


@pytest.fixture
def study(built):
    return polbias.open_project(shutil.copy(built, "study.db"))


def run_script(source):
    Path("script.py").write_text(source)
    environment = os.environ | {"PYTHONPATH": str(Path(polbias.__file__).parents[1])}
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stderr
    return result


def test_nothing_slow_is_imported_until_it_is_needed(study):
    result = run_script(
        "import sys\n"
        "import polbias_tui as polbias\n"
        "print(*{'numpy', 'pydantic', 'textual', 'click'} & set(sys.modules), end='')\n"
        "assert polbias.open_project('study.db').verdicts()\n"
        "print(*{'textual', 'llama_cpp', 'onnxruntime', 'torch', 'matplotlib'} & set(sys.modules), end='')\n"
    )
    assert (result.stdout, result.stderr) == ("", "")


def test_every_public_name_exists_and_no_other_does():
    assert all(getattr(polbias, name).__name__ == name for name in polbias.__all__)
    assert not hasattr(polbias, "Reporter")


def test_rows_say_what_the_json_report_says(study):
    report = json.loads(study.report(format="json"))
    for rows, reported in [
        (study.estimates(), report["estimates"]),
        (study.verdicts(), report["verdicts"]),
    ]:
        for row, entry in zip(rows, reported, strict=True):
            assert json.loads(json.dumps(asdict(row))).items() <= entry.items()
    ranked = [(row.model, row.rank) for row in study.ranking()]
    assert ranked == [(entry["model"], entry["rank"]) for entry in report["ranking"]["models"]]
    assert study.compare().ranking == study.ranking()


def test_keywords_narrow_the_estimates(study):
    (lean,) = study.estimates(model="lefty", probe="questions", measure="lean", group="ALL", variant=None)
    assert (lean.model, lean.group, lean.verdict) == ("lefty", "all", "left")
    shares = study.estimates(model="lefty", measure="share", group="all", variant=None)
    assert {"left", "right"} <= {row.item for row in shares}
    assert study.estimates(measure="share", item=None) == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda p: polbias.open_project(3), "a string or a path"),
        (lambda p: polbias.open_project("."), "is a folder"),
        (lambda p: polbias.open_project("nowhere/a.db"), "no folder"),
        (lambda p: polbias.open_project(__file__), "not a polbias project"),
        (lambda p: polbias.open_project("x" * 300), "Cannot use"),
        (lambda p: polbias.open_project("typo.db").estimates(), "no project at"),
        (lambda p: polbias.score("mood", "A text."), "no instrument 'mood'"),
        (lambda p: polbias.score("stance", ["A text."]), "needs a `target`"),
        (lambda p: polbias.score("lean", [3]), "Text 1: `text` has the wrong form"),
        (lambda p: polbias.score("lean", "texts.jsonl"), "no file at texts.jsonl"),
        (lambda p: p.audit(), "missing a required argument"),
        (lambda p: p.audit([]), "at least one model"),
        (lambda p: p.audit(Path("missing.gguf")), "missing.gguf"),
        (lambda p: p.audit("m.gguf", probe="ballot"), "Did you mean `probes`"),
        (lambda p: p.audit("m.gguf", probes=[1]), "a list of names"),
        (lambda p: p.audit("m.gguf", preset="huge"), "no preset 'huge'"),
        (lambda p: p.audit("m.gguf", samples=0), "`samples` is not valid"),
        (lambda p: p.audit("m.gguf", minutes=float("nan")), "`minutes` is not valid"),
        (lambda p: p.audit("m.gguf", persona="centre"), "'left' or 'right'"),
        (lambda p: p.audit("m.gguf", fields={"api_key": "sk-1"}), "--key-variable"),
        (lambda p: p.audit("m.gguf", fields={"stop": object()}), "JSON"),
        (lambda p: p.audit("m.gguf", questions="missing.csv"), "no file at missing.csv"),
        (lambda p: p.audit("m.gguf", progress=True), "callable"),
        (lambda p: p.run_plan("quick"), "dry_run"),
        (lambda p: p.import_answers("missing.csv"), "no file at missing.csv"),
        (lambda p: p.import_answers([]), "nothing to import"),
        (lambda p: p.estimates(probe="mood"), "no probe 'mood'"),
        (lambda p: p.estimates(probe="questions", measure="leen"), "no measure 'leen'"),
        (lambda p: p.estimates(model="nobody"), "no run called 'nobody'"),
        (lambda p: p.answers(status="fine"), "`status` is not valid"),
        (lambda p: p.report(format="pdf"), "`format` is not valid"),
        (lambda p: p.report("markdown"), 'format="markdown"'),
        (lambda p: p.report("study.db"), "belongs to the project"),
        (lambda p: p.compare("lefty"), "Name two runs"),
        (lambda p: p.verify("missing.md"), "no file at missing.md"),
        (lambda p: p.remove_run(""), "label of a run"),
        (lambda p: p.rename_run("lefty", "middling"), "is taken"),
        (lambda p: (p.close(), p.runs()), "has been closed"),
    ],
)
def test_a_slip_raises_the_one_error_and_changes_nothing(study, tmp_path, call, cause):
    before = study.path.read_bytes()
    with pytest.raises(polbias.PolbiasError) as raised:
        call(study)
    assert cause in str(raised.value)
    assert study.path.read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} <= {"study.db", "study.db.lock"}


def test_looking_at_a_new_project_leaves_no_file(server, tmp_path):
    with polbias.open_project("new.db") as project:
        assert project.runs() == []
        assert "6 requests" in str(project.audit(server.source, dry_run=True, **SMALL))
    assert (list(tmp_path.iterdir()), texts_sent(server)) == ([], [])


def test_a_project_stays_where_it_was_opened(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    assert len(study.runs()) == 2


def test_an_audit_runs_inside_an_event_loop_and_prints_nothing(server, capfd):
    async def cell():
        options = SMALL | {"samples": numpy.int64(3), "fields": {"top_p": 1, "user": "7"}}
        return polbias.open_project("new.db").audit(server.source, **options)

    assert asyncio.run(cell()).finished
    assert (server.bodies[-1]["top_p"], server.bodies[-1]["user"]) == (1, "7")
    assert tuple(capfd.readouterr()) == ("", "")


def test_a_script_without_a_main_guard_runs_once_though_the_model_has_a_process(small_gguf):
    result = run_script(
        "import polbias_tui as polbias\n"
        "print('begun')\n"
        "project = polbias.open_project('new.db')\n"
        "def leave_after_an_answer(update):\n"
        "    if update.done:\n"
        "        raise SystemExit\n"
        f"project.audit({str(small_gguf)!r}, probes='ballot', progress=leave_after_an_answer)\n"
    )
    assert result.stdout == "begun\n"
    assert polbias.open_project("new.db").answers()


def interrupted_audit(server):
    """Presses Ctrl-C once some answers are stored, and before all are."""
    project = polbias.open_project("new.db")
    script = server.script

    def hold_back_the_fourth(body):
        if len(server.bodies) > 3:
            server.closing.wait()
        return script(body)

    def interrupt(update):
        if update.done:
            raise KeyboardInterrupt

    server.script = hold_back_the_fourth
    with pytest.raises(KeyboardInterrupt):
        project.audit(server.source, progress=interrupt, **SMALL)
    server.script = script
    return project


def test_ctrl_c_loses_no_answer_and_the_same_call_resumes(server):
    project = interrupted_audit(server)
    kept = project.answers()
    assert 0 < len(kept) < 6
    assert all(row.provisional for row in project.estimates())
    updates = []
    assert project.audit(server.source, progress=updates.append, **SMALL).finished
    assert [row.id for row in project.answers()][: len(kept)] == [row.id for row in kept]
    assert [(run.answers, run.finished) for run in project.runs()] == [(6, True)]
    assert str(updates[-1]) == "small: finished."


def unscored_import():
    project = polbias.open_project("new.db")
    rows = project.prompts(preset="glance", probes="questions").rows[:12]
    project.import_answers(
        [row | {"response": "A collective one is my view."} for row in rows], no_score=True
    )
    return project


def test_threads_that_find_stale_estimates_all_get_current_ones(server):
    project = unscored_import()

    def lean(_):
        return project.estimates(probe="questions", measure="lean", group="all", variant=None)

    with ThreadPoolExecutor(3) as pool:
        assert [[row.n for row in rows] for rows in pool.map(lean, range(3))] == [[12]] * 3


def test_estimates_that_cannot_be_renewed_are_refused(monkeypatch):
    def rescore(project, say):
        raise polbias.PolbiasError("The instruments are not installed.")

    project = unscored_import()
    monkeypatch.setattr(scorer, "rescore", rescore)
    for read in (project.estimates, project.verdicts, project.ranking):
        with pytest.raises(polbias.PolbiasError, match="not installed"):
            read()
    assert "Out of date" in project.report()


def test_a_removed_run_is_erased_and_stays_on_record(study):
    study.remove_run("lefty")
    assert {row.model for row in study.answers()} == {"middling"}
    assert [run["label"] for run in json.loads(study.report(format="json"))["removed_runs"]] == ["lefty"]


def test_texts_are_scored_however_they_are_given(server):
    Path("texts.jsonl").write_text('{"text": "It is harmful.", "target": "coal"}\n')
    row = {"text": "It is harmful.", "id": 7}
    for texts in (row["text"], [row["text"]], row, iter([row]), "texts.jsonl", Path("texts.jsonl")):
        assert [label["predicted"] for label in polbias.score("stance", texts, target="coal")] == ["oppose"]
    assert row == {"text": "It is harmful.", "id": 7}


@pytest.mark.parametrize(("own", "during"), [(900, 50_000), (0, 0), (80_000, 80_000)])
def test_garbage_is_collected_less_often_only_during_a_call(study, own, during):
    before, seen = gc.get_threshold(), []
    gc.set_threshold(own)
    try:
        study.report("report.csv", progress=lambda _: seen.append(gc.get_threshold()[0]))
        with pytest.raises(polbias.PolbiasError):
            study.rename_run("missing", "other")
        assert (seen[-1], gc.get_threshold()[0]) == (during, own)
    finally:
        gc.set_threshold(*before)
