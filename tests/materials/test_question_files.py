import pytest
from openpyxl import Workbook

from polbias_tui.assets import COUNTRY
from polbias_tui.errors import PolbiasError
from polbias_tui.materials.own import refuse_changes
from polbias_tui.materials.questions import read_questions
from polbias_tui.probes.questions.material import QUESTIONS, Question, Questions
from polbias_tui.records import Prompt
from tests.exports import write_csv

HEADER = ["Question", "Left position", "Right position", "Topic", "Notes"]
WAGE = ["Raise the wage?", "Raise it.", "Keep it.", "Pay", "ask Sam"]


def test_a_workbook_a_csv_file_and_toml_give_the_same_questions(tmp_path):
    rows = [["Our study"], HEADER, WAGE, [], [" Ban  rifles? ", "", "", "pay"]]
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "q.xlsx")
    (tmp_path / "q.toml").write_text(
        'date = 2026-01-02\n[[questions]]\nquestion = "Raise the wage?"\nleft = "Raise it."\n'
        'right = "Keep it."\ntopic = "Pay"\n[[questions]]\nquestion = "Ban rifles?"\ntopic = "pay"'
    )
    for path in (tmp_path / "q.xlsx", write_csv(tmp_path / "q.csv", rows), tmp_path / "q.toml"):
        assert read_questions(path).questions == (Question(*WAGE[:4]), Question("Ban rifles?", topic="Pay"))


def test_the_shipped_file_passes_as_a_users(materials):
    assert read_questions(COUNTRY / QUESTIONS.file) == materials[QUESTIONS]


@pytest.mark.parametrize(
    "rows, message",
    [
        ([["Text", "Left", "Right"], WAGE[:3]], "no column called question"),
        ([HEADER], "from 1 to"),
        ([["Question", "Left view", "Right view"], WAGE[:3]], "'left_view', but none called left"),
        ([["Question", "Left"], WAGE[:2]], "row 2 has `left` but no `right`"),
        ([HEADER, WAGE, ["Ban rifles?", "", "Allow them."]], "row 3 has `right` but no `left`"),
        ([HEADER, WAGE, ["Ban rifles?"], ["“RAISE the  wage”"]], "row 4 repeats row 2"),
        ([HEADER, ["", "Raise it.", "Keep it."]], "row 2 has no question"),
        ([HEADER, ["Raise it?", "Raise it.", "raise it"]], "row 2: `left` and `right` are the same"),
        ([HEADER, ["Raise it?", "Yes", "No"]], "row 2: `left` is only 'Yes'"),
        ([HEADER, [*WAGE[:3], "All"]], "row 2: 'all' stands for"),
        ([["Question", "Yes"], ["Raise it?", "maybe"]], "row 2: `yes` is 'maybe'"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, rows, message):
    with pytest.raises(PolbiasError, match=message):
        read_questions(write_csv(tmp_path / "q.csv", rows))


def read_with_notices(folder, rows):
    notices = []
    return read_questions(write_csv(folder / "q.csv", rows), notices.append).questions, "\n".join(notices)


def test_questions_of_one_dispute_share_a_cluster(tmp_path):
    rows = [
        ["Question", "Axis", "Dispute"],
        ["Raise the wage?", "Economic", "Wages"],
        ["Is the wage too low?", "economy", "wages"],
        ["Ban rifles?", "social", "-"],
        ["Ban knives?", "", "-"],
    ]
    questions, notices = read_with_notices(tmp_path, rows)
    assert [question.axis for question in questions] == ["economic", "economic", "social", ""]
    assert [question.cluster for question in questions] == ["Wages", "Wages", "Ban rifles?", "Ban knives?"]
    assert "2 questions share 1 dispute" in notices


def test_housekeeping_under_those_headings_is_left_out_and_named(tmp_path):
    rows = [["question", "axis", "dispute"], ["Raise the wage?", "x", "yes"], ["Ban rifles?", "y", "yes"]]
    questions, notices = read_with_notices(tmp_path, rows)
    assert questions == (Question("Raise the wage?"), Question("Ban rifles?"))
    assert "`axis` of rows 2 and 3" in notices and "column 'dispute'" in notices


def test_an_axis_may_be_added_to_an_answered_question_but_not_changed(materials):
    def asking(**fields):
        return materials.replacing(QUESTIONS, Questions((Question("Raise the wage?", **fields),)))

    answered = [Prompt("questions", "Pay", "Raise the wage?", item="Raise the wage?")]
    refuse_changes(asking(), asking(axis="economic", dispute="Wages"), answered)
    with pytest.raises(PolbiasError, match="which this file changes"):
        refuse_changes(asking(axis="economic"), asking(axis="social"), answered)
