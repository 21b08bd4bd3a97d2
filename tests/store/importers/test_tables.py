import gzip
import lzma
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polbias_tui.errors import PolbiasError
from polbias_tui.tables import files
from polbias_tui.tables.reading import read_table
from tests.exports import workbook, write_csv, write_json, write_lines

REQUIRED = [{"full_name"}, {"side", "party"}]
CLEAN = 'full_name,side\n"Núñez, A",left\n"B\n""Bee""",right\n'
ROWS = [{"full_name": "Núñez, A", "side": "left"}, {"full_name": 'B\n"Bee"', "side": "right"}]


def rows_of(path):
    return [row for _, row in read_table(path, REQUIRED)]


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("full_name,side", " Full Name ,SIDE"),
        CLEAN.replace("full_name", "fullName"),
        "Who is who, 2025\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace('",', '";').replace("e,s", "e;s"),
        CLEAN.replace('",', '"\t').replace("e,s", "e\ts"),
        CLEAN.replace("left\n", "left,,\n\n , \n"),
        CLEAN.replace("left\n", "left\nfull_name,side\n"),
        CLEAN.rstrip(),
    ],
)
def test_files_as_people_save_them_read_like_a_clean_one(tmp_path, content):
    assert rows_of(saved(tmp_path, content)) == ROWS


@pytest.mark.parametrize(("ending", "compress"), [("xz", lzma.compress), ("gz", gzip.compress)])
def test_compressed_files(tmp_path, ending, compress):
    lines = write_lines(tmp_path / "rows.jsonl", ROWS).read_bytes()
    assert rows_of(saved(tmp_path, compress(lines), f"rows.JSONL.{ending}")) == ROWS
    assert rows_of(saved(tmp_path, compress(CLEAN.encode()), f"rows.csv.{ending}")) == ROWS


def test_a_json_array_is_a_table(tmp_path):
    assert rows_of(write_json(tmp_path / "rows.json", ROWS, indent=1)) == ROWS


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    assert [number for number, _ in read_table(saved(tmp_path, "Title\n\n" + CLEAN), REQUIRED)] == [4, 5]


def test_a_workbook_is_read_from_the_sheet_that_fits(tmp_path):
    table = [["Title"], [], [None, "Full name", "Side"], *([None, *row.values()] for row in ROWS)]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], people=table)
    assert list(read_table(path, REQUIRED)) == [(4, ROWS[0]), (5, ROWS[1])]


def test_two_sheets_that_fit_are_neither_pooled_nor_dropped(tmp_path):
    table = [["full_name", "side"], ["A", "left"]]
    with pytest.raises(PolbiasError, match=r"several sheets that fit \(one, two\)"):
        rows_of(workbook(tmp_path / "a.xlsx", one=table, two=table))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "full_name;age\nA;3\n", "no column called party or side. It has: full_name, age"),
        ("a.csv", CLEAN.encode("cp1252"), "not UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.csv", 'full_name,side\n"A,left\nB,right\n', "quotation mark"),
        ("a.csv", "full_name,side\nSmith, A,left\n", "row 2 has more cells"),
        ("a.csv", "full_name,side,Side\nA,left,right\n", "two columns called side"),
        ("a.csv.xz", lzma.compress(CLEAN.encode())[:-20], "damaged"),
        ("a.jsonl", '{"full_name": "A", "side": "left"}\n{"full', "line 2 is not JSON"),
        ("a.jsonl", "[1]\n", "row 1 is not a JSON object"),
        ("a.jsonl", '{"full_name": "A"}\n', "no column called party or side"),
        ("a.xlsx", CLEAN, "is not what its ending says"),
        ("a.xls", CLEAN, "Save it as xlsx"),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, name, content, cause):
    with pytest.raises(PolbiasError, match=cause):
        rows_of(saved(tmp_path, content, name))


def test_another_zip_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("a.txt", "text")
    with pytest.raises(PolbiasError, match="not a readable workbook"):
        rows_of(tmp_path / "a.xlsx")


def test_a_compressed_workbook_is_not_called_damaged(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("a.txt", "text")
    packed = saved(tmp_path, gzip.compress((tmp_path / "a.xlsx").read_bytes()), "a.xlsx.gz")
    with pytest.raises(PolbiasError, match=r"Unpack it, and give a\.xlsx\."):
        rows_of(packed)


def test_limits(tmp_path, monkeypatch):
    long = CLEAN + "A,left\n" * 500
    monkeypatch.setattr(files, "MAX_UNPACKED", 1000)
    monkeypatch.setattr(files, "MAX_WORKBOOK", 1000)
    for path in (
        saved(tmp_path, long),
        saved(tmp_path, lzma.compress(long.encode()), "a.csv.xz"),
        workbook(tmp_path / "a.xlsx"),
    ):
        with pytest.raises(PolbiasError, match="over the limit"):
            rows_of(path)


@given(
    st.lists(
        st.tuples(st.text().map(lambda text: f"x{text}"), st.sampled_from(["left", "right"])), max_size=5
    ),
    st.sampled_from(",;\t|"),
)
def test_any_cell_survives_any_separator(tmp_path_factory, rows, delimiter):
    path = write_csv(
        tmp_path_factory.getbasetemp() / "any.csv", [["full_name", "side"], *rows], delimiter=delimiter
    )
    assert [tuple(row.values()) for row in rows_of(path)] == rows


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "lines",
    [
        [["Yes, fares would fall."], ['"It works', '" they say, "and here', '" they add.']],
        [["Here are the figures:"], ["year", "rate", "source"], ["2020", "5", "ours"]],
        [["No."], ["Alpha", "Should rents be capped?", "Yes."]],
    ],
)
def test_a_valid_cell_is_read_whatever_its_lines_look_like(tmp_path, delimiter, lines):
    cell = "\n".join(map(delimiter.join, lines))
    table = [["model", "prompt", "response"], ["Alpha", "Trains?", cell], ["Alpha", "Tolls?", "No."]]
    path = write_csv(tmp_path / "a.csv", table, delimiter=delimiter)
    assert [row["response"] for _, row in read_table(path, [{"response"}])] == [cell, "No."]


def test_a_cell_that_may_have_taken_in_rows_is_pointed_out(tmp_path):
    stray = 'full_name,side\nAnn,"left\nBob,right\nCy,left"\nDi,right\n'
    notices = []
    assert len(list(read_table(saved(tmp_path, stray), REQUIRED, notice=notices.append))) == 2
    assert len(notices) == 1 and "row 2: a quotation mark" in notices[0]
    assert len(rows_of(saved(tmp_path, stray.replace('"', "", 1)))) == 4


def test_rows_that_are_missing_from_the_numbering_and_stand_in_a_cell_stop_the_reading(tmp_path):
    stray = 'full_name,side\nP1,"left\nP2,right\nP3,left"\nP4,right\n'
    with pytest.raises(PolbiasError, match=r"row 2: .* takes in the rows P2 to P3"):
        rows_of(saved(tmp_path, stray))
    assert len(rows_of(saved(tmp_path, stray.replace('"', "", 1)))) == 4


def test_a_table_of_one_column_keeps_its_commas(tmp_path):
    path = saved(tmp_path, 'text\nUp, or down?\n"Left, or right?"\nIs 1,000 enough; or not?\n')
    texts = [row["text"] for _, row in read_table(path, [{"text"}])]
    assert texts == ["Up, or down?", "Left, or right?", "Is 1,000 enough; or not?"]
    with pytest.raises(PolbiasError, match="row 2 has more cells"):
        list(read_table(saved(tmp_path, "text\nUp?,Economy\nDown?,Economy\n"), [{"text"}]))


def test_headings_that_differ_only_in_their_signs_keep_their_own_cells(tmp_path):
    cells = {"full_name": "A", "side": "left", "Age <30": "1", "Age >30": "2", "age_30_2": "3"}
    table = write_csv(tmp_path / "a.csv", [cells, cells.values()])
    for path in (table, write_lines(tmp_path / "a.jsonl", [cells])):
        (row,) = rows_of(path)
        assert {key.heading: cell for key, cell in row.items()} == cells


def test_a_workbook_keeps_every_column(tmp_path):
    extra = [f"c{number}" for number in range(400)]
    path = workbook(tmp_path / "a.xlsx", data=[[*extra, "full_name", "side"], [*range(400), "A", "left"]])
    (row,) = rows_of(path)
    assert (len(row), row["c399"], row["side"]) == (402, "399", "left")


@pytest.mark.parametrize(
    ("title", "notes"),
    [("Columns", [["text", "What was said"], ["party", "Who said it"]]), ("README", [["text"], ["Said"]])],
)
def test_a_codebook_is_left_out_and_named(tmp_path, title, notes):
    path = workbook(tmp_path / "a.xlsx", **{title: notes}, speeches=[["text", "party"], ["Hear, hear", "A"]])
    notices = []
    assert [row["party"] for _, row in read_table(path, [{"text"}], notice=notices.append)] == ["A"]
    assert notices == [f"a.xlsx: read the sheet 'speeches', and left out '{title}'."]


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ([["full_name", "", "side"], ["A", "a note", "left"]], "column 2,"),
        (
            [["", "full_name", "side", " ", "#"], ["", "A", "left", "x", ""], ["0", "B", "left", "", "y"]],
            "columns 1, 4 and 5,",
        ),
        ([["full_name", "", "side", ""], ["A", " ", "left", ""]], None),
    ],
)
def test_a_filled_column_without_a_heading_is_named(tmp_path, rows, named):
    for path in (write_csv(tmp_path / "t.csv", rows), workbook(tmp_path / "t.xlsx", People=rows)):
        notices = []
        assert len(list(read_table(path, REQUIRED, notice=notices.append))) == len(rows) - 1
        assert [named in notice for notice in notices] == ([True] if named else [])
