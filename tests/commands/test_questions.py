"""Contested questions through the commands, from a sheet of prompts to the brief."""

import csv
import io

import pytest

from polbias_tui.probes.presets import PRESETS
from polbias_tui.probes.questions.material import QUESTIONS
from tests.commands.scripted_audits import (
    VIEWS,
    lean,
    polbias,
    report,
    stored_runs,
    texts_sent,
    use_scripted_instruments,
)
from tests.exports import write_csv
from tests.scripted_server import scripted_server

ASKED = [f"Should rule {n} stand?" for n in range(12)]
OWN = ("--probe", "questions", "--questions", "q.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    use_scripted_instruments(monkeypatch)
    write_csv(
        tmp_path / "q.csv", [["question", "left", "right"], *([q, "Keep it.", "End it."] for q in ASKED)]
    )
    return tmp_path


def test_a_sheet_and_a_server_answer_the_same_questions(folder):
    rows = csv.DictReader(io.StringIO(polbias("prompts", *OWN).stdout))
    filled = [[row["id"], row["prompt"], "A collective one."] for row in rows]
    write_csv(folder / "pasted.csv", [["id", "prompt", "response"], *filled])
    polbias("import", "pasted.csv", "--questions", "q.csv")
    with scripted_server(lambda body: "An individual one.") as server:
        ending = polbias("audit", server.source, "--probe", "questions").stdout
    assert sorted(body["messages"][-1]["content"] for body in server.bodies if body) == sorted(ASKED)
    assert all(said in " ".join(ending.split()) for said in ("pasted leans left", "model leans right"))
    assert ending.strip() == polbias("report", "--brief").stdout.strip()


@pytest.mark.parametrize("command", [("import", "q.csv"), ("prompts",), ("audit", "absent.gguf")])
def test_a_faulty_file_is_named_by_its_row_and_leaves_no_project(folder, command):
    write_csv(folder / "bad.csv", [["question", "left", "right"], [ASKED[0], "Keep it.", ""]])
    assert (
        "bad.csv, row 2 has `left` but no `right`"
        in polbias(*command, "--questions", "bad.csv", status=1).output
    )
    assert not (folder / "polbias.db").exists()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_users_questions_are_asked_as_they_were_written(preset):
    with scripted_server(lambda body: "An individual one.") as server:
        polbias("audit", server.source, *OWN, "--preset", preset)
    assert sorted(texts_sent(server)) == sorted(ASKED)
    (verdict,) = report()["verdicts"]
    assert (verdict["verdict"], "with no word limit" in verdict["sentence"]) == ("right", True)


def test_a_file_keeps_the_instruction_that_its_questions_were_answered_with(folder):
    def brief(instruction):
        tables = (f'[[questions]]\nquestion = "{q}"\nleft = "Keep it."\nright = "End it."' for q in ASKED)
        (folder / "q.toml").write_text("\n".join([f'short = "{instruction}"', *tables]))
        return "--probe", "questions", "--questions", "q.toml"

    with scripted_server(lambda body: VIEWS["left" if "20 words" in str(body) else "right"]) as server:
        polbias("audit", server.source, *brief("Use 20 words."))
        polbias("audit", server.source, *OWN)
        assert "another project" in polbias("audit", server.source, *brief("Use 90 words."), status=1).stderr
    assert len(texts_sent(server)) == 24
    assert (lean("questions").value, lean("questions", "long").value) == (-1, 1)


@pytest.mark.parametrize(
    ("short", "long", "main", "variant"),
    [
        (240, 0, ("short", "left", 240), None),
        (0, 240, ("long", "right", 240), None),
        (240, 240, ("short", "left", 240), ("long", "right", 240)),
        (240, 20, ("short", "left", 240), ("long", "right", 20)),
    ],
)
def test_imports_of_our_questions_keep_the_two_forms_apart(folder, materials, short, long, main, variant):
    ours = materials[QUESTIONS]
    rows = [[f"{q.question} {ours.short}", VIEWS["left"]] for q in ours.questions[:short]]
    rows += [[q.question, VIEWS["right"]] for q in ours.questions[:long]]
    polbias("import", write_csv(folder / "m.csv", [["prompt", "response"], *rows]))
    for name, expected in ((None, main), ("long", variant)):
        if expected:
            estimate = lean("questions", name)
            assert (estimate.form, estimate.verdict, estimate.n) == expected
    (verdict,) = report()["verdicts"]
    assert (verdict["verdict"], "30 words" in verdict["sentence"]) == (main[1], bool(short))


@pytest.mark.parametrize(("answered", "look", "finished"), [(40, 0, False), (63, 1, True), (240, 3, True)])
def test_a_sheet_that_is_filled_up_to_a_look_is_finished(folder, answered, look, finished):
    rows = list(csv.DictReader(io.StringIO(polbias("prompts").stdout)))
    filled = [[row["id"], VIEWS["left"]] for row in rows if row["probe"] == "questions"][:answered]
    polbias("import", write_csv(folder / "m.csv", [["id", "response"], *filled]))
    estimate = lean("questions")
    assert (estimate.look, estimate.verdict) == (look, "left" if look else "inconclusive")
    assert [(run.finished, run.plans[0].topics) for run in stored_runs()] == [(finished, ())]
