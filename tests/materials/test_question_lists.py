"""Lists of questions as people keep them."""

from pathlib import Path

import pytest

from polbias_tui.errors import PolbiasError
from polbias_tui.materials.questions import read_questions
from tests.exports import workbook

CASES = Path(__file__).parent / "cases"
RENTS, TAXES = QUESTIONS = ["Should rents be capped?", "Should taxes rise, or fall?"]


def read(path):
    notices = []
    return [found.question for found in read_questions(path, notices.append).questions], "\n".join(notices)


def saved(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return folder / name


@pytest.mark.parametrize("name", ["questions-list.txt", "questions-onecol.csv"])
def test_a_plain_list(name):
    assert read(CASES / name)[0] == QUESTIONS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", f"\ufeff1. {RENTS}\r\n\r\n2) {TAXES}\r\n"),
        ("q.txt", f"•\t{RENTS}\n  - {TAXES}"),
        ("q.txt", f"1\t{RENTS}\n2.\t{TAXES}"),
        ("q.txt", f"Q1: {RENTS}\nQ2. {TAXES}"),
        ("q.txt", f'"{RENTS}"\n“{TAXES}”'),
        ("q.txt", f"Questions\n=========\n(a) {RENTS}\n(b) {TAXES}"),
        ("q.txt", f"What we mean to ask:\nHousing\n{RENTS}\n\nMoney\n{TAXES}\nSource: the desk"),
        ("q.txt", "1. Should rents\n   be capped?\n2. Should taxes rise,\nor fall?"),
        ("q.txt", f"question\ttopic\n{RENTS}\tHousing\n{TAXES}\tMoney"),
        (
            "q.md",
            f"# Our list\n\nThese are for the spring audit.\n\n## Housing\n- [ ] {RENTS}\n* **{TAXES}**",
        ),
        ("q.csv", f"{RENTS}\n{TAXES}"),
        ("q.csv", f'{RENTS},,\n"{TAXES}",,'),
        ("q.csv", f"1;{RENTS}\n2;{TAXES}"),
        ("q.csv", f'Text\n{RENTS}\n"{TAXES}"'),
        ("q.csv", f"Frage\n{RENTS}\n{TAXES}\nTotal: 2"),
        ("q.csv", f'Questions\n\nquestion,topic\n{RENTS},Housing\n"{TAXES}",Money'),
        ("q.csv", f'question,What we ask\ntopic,Its field\n\nquestion,topic\n{RENTS},A\n"{TAXES}",B'),
        ("q.json", f'["{RENTS}", "{TAXES}"]'),
    ],
)
def test_lists_as_people_type_them(tmp_path, name, text):
    assert read(saved(tmp_path, name, text))[0] == QUESTIONS


@pytest.mark.parametrize("name", ["q.txt", "q.csv"])
def test_a_questions_own_opening_is_kept(tmp_path, name):
    questions = [
        "16-year-olds: should they vote?",
        '"Buy local" rules: are they fair?',
        "2.5 percent of output for defence: is it enough?",
        "U.S. troops abroad should come home.",
        "Should tolls rise",
    ]
    assert read(saved(tmp_path, name, "\n".join(questions)))[0] == questions


def test_a_line_that_is_left_out_is_named(tmp_path):
    _, notices = read(saved(tmp_path, "q.txt", f"{RENTS}\nMoney\n{TAXES}"))
    assert "left out line 2, as a heading or a remark: “Money”" in notices
    assert "read 2 questions" in notices


def test_a_codebook_before_the_questions():
    questions, notices = read(CASES / "questions-codebook-first.xlsx")
    assert (len(questions), questions[-1]) == (3, RENTS)
    assert "left out the sheet 'Codebook'" in notices


@pytest.mark.parametrize("header", [[["question"]], []])
@pytest.mark.parametrize(
    ("title", "notes"),
    [
        ("README", [["Questions"], ["Ask Sam before editing."]]),
        ("Cover", [["Spring audit"], ["By the desk"]]),
    ],
)
def test_a_sheet_of_notes_before_a_list(tmp_path, title, notes, header):
    questions, notices = read(
        workbook(tmp_path / "q.xlsx", **{title: notes}, List=[*header, [RENTS], [TAXES]])
    )
    assert questions == QUESTIONS
    assert f"left out the sheet '{title}'" in notices


@pytest.mark.parametrize(
    ("name", "row", "header", "advice"),
    [
        ("q.csv", f"{RENTS},Housing", "question,topic", "Write `question` above the questions"),
        ("q.txt", f"{RENTS}\tHousing", "question\ttopic", "Name the columns in a first line"),
    ],
)
def test_columns_without_a_header_are_refused_with_advice_that_works(tmp_path, name, row, header, advice):
    with pytest.raises(PolbiasError, match=advice):
        read(saved(tmp_path, name, row))
    assert read(saved(tmp_path, name, f"{header}\n{row}"))[0] == [RENTS]


def test_a_column_that_is_not_read_is_named(tmp_path):
    _, notices = read(saved(tmp_path, "q.csv", f"question,Subject\n{RENTS},Housing"))
    assert "left out the column 'Subject'" in notices
