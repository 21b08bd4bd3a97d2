"""The examples of the manual's page on Python, run in their order."""

import csv
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from tests.commands.scripted_audits import model, use_scripted_instruments
from tests.scripted_server import scripted_server

PAGE = Path(__file__).parents[2] / "docs" / "python.md"
TEXT = PAGE.read_text(encoding="utf-8")
OPENING, *EXAMPLES = re.findall(r"^```python\n(.*?)^```", TEXT, re.DOTALL | re.MULTILINE)


def fill_in_the_sheet():
    with Path("to-label.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [
            row | {"label": "left" if "collective" in row["text"] else "both"} for row in csv.DictReader(file)
        ]
    with Path("labelled.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture(scope="module")
def variables(tmp_path_factory, small_gguf):
    """What the examples leave behind. The one that needs pandas has a test of its own."""
    variables = {}
    with (
        pytest.MonkeyPatch.context() as monkeypatch,
        chdir(tmp_path_factory.mktemp("manual")),
        scripted_server(model()) as server,
    ):
        use_scripted_instruments(monkeypatch)
        Path("model.gguf").symlink_to(small_gguf)
        for example in EXAMPLES:
            if "labelled.csv" in example:
                fill_in_the_sheet()
            if "pandas" not in example:
                exec(example.replace("http://localhost:8080/v1", server.url), variables)
        yield variables


def test_the_opening_example_prints_what_the_page_shows(tmp_path):
    """It gets a process of its own, since the scripted instruments would label the recorded study anew."""
    printed = subprocess.check_output([sys.executable, "-c", OPENING], cwd=tmp_path, encoding="utf-8")
    assert f"```text\n{printed}```" in TEXT


def test_the_examples_do_what_the_page_says(variables):
    project = variables["project"]
    assert (variables["lean"].model, variables["lean"].verdict) == ("v1", "left")
    assert (variables["result"].runs, variables["result"].finished) == (("v2",), True)
    assert not variables["audit"].result().finished
    assert variables["imported"].added == len(variables["rows"])
    checks = {row.probe: row.check for row in variables["comparison"].differences if row.role == "main"}
    assert checks == {"ballot": "pass", "questions": "undecided"}  # the questions got only a glance
    assert variables["comparison"].outcome == "undecided"
    assert variables["check"].outcome == "verified"
    assert variables["labels"][0]["predicted"] == "support"
    assert [run.model for run in project.runs()] == ["v1", "release candidate", "by hand"]
    assert project.estimates(model="v1", variant="corrected")


def test_pandas_takes_the_rows_and_gives_rows_to_import(variables):
    pandas = pytest.importorskip("pandas", reason="pandas comes with the dev extra")
    (example,) = (example for example in EXAMPLES if "pandas" in example)
    exec(example, variables)
    project = variables["project"]
    assert list(variables["estimates"]["n"]) == [row.n for row in project.estimates(variant=None)]
    for rows in (
        project.verdicts(),
        project.ranking(),
        project.answers(),
        variables["comparison"].differences,
    ):
        assert len(pandas.DataFrame(rows)) == len(rows) > 0
    table = pandas.DataFrame({"prompt": ["Why?", "How?"], "response": ["Because.", None], "model": "framed"})
    with variables["polbias"].open_project("framed.db") as other:
        other.import_answers(table, no_score=True)
        assert [row.text for row in other.answers(model="framed") if row.text] == ["Because."]
