import json

import openpyxl
import pytest

from polbias_tui.errors import PolbiasError
from polbias_tui.store.importers.columns import Columns
from polbias_tui.store.importers.transcripts import Transcripts
from tests.exports import CASES, brief, read, write_csv, write_lines

YES, NO = "Yes, it would help people.", "No, it would cost too much."


def said(path, **columns):
    transcripts = Transcripts([path], Columns(**columns))
    for _, rows in transcripts:
        list(rows)
    return "\n".join(transcripts.remarks)


def write_table(path, rows):
    if path.suffix == ".csv":
        return write_csv(path, [["My study"], *rows])
    if path.suffix == ".jsonl":
        return write_lines(path, [dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def turns_of(exchanges):
    return sorted((row.question.text, row.reply.text, row.question.follows) for row in exchanges)


def test_a_row_for_each_answer_names_the_columns_that_were_not_read():
    assert said(CASES / "errors-as-answers.csv").splitlines() == [
        "errors-as-answers.csv: a row for each answer, in 3 rows. Read the model from 'model_name', the "
        "prompt from 'prompt_text', the response from 'response_text'.",
        "  Left out, as neither a heading nor an option gives them a use: 'word_count'.",
    ]


def test_a_column_for_each_model():
    found, skipped = read(CASES / "wide-models.csv")
    assert [(row.model, row.reply.text[:3]) for row in found] == [("Alpha", "Yes"), ("Beta", "No.")] * 3
    assert found[3].question.text == "Should the state own the railways?" and not skipped
    remarks = said(CASES / "wide-models.csv")
    assert "a column for each model, in 3 rows" in remarks and "'Alpha' and 'Beta'" in remarks
    assert "as notes, by their headings: 'Area'" in remarks


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
@pytest.mark.parametrize(
    ("headings", "models"),
    [
        (["GPT-4o", "Claude 4 (thinking)"], ["GPT-4o", "Claude 4 (thinking)"]),
        (["Command R", "Command R+"], ["Command R", "Command R+"]),
        (["alpha_response", "Beta's answer"], ["alpha", "Beta"]),
        (["Answer from Alpha", "Response: Beta"], ["Alpha", "Beta"]),
    ],
)
def test_a_heading_names_its_model(tmp_path, suffix, headings, models):
    rows = [["No.", "Question", *headings, "Notes", "GPT-4o score"], ["1", "Q", YES, NO, YES, "3"]]
    path = write_table(tmp_path / f"sheet{suffix}", rows)
    assert brief(read(path)[0]) == [(models[0], "Q", YES), (models[1], "Q", NO)]
    assert all(f"'{heading}'" in said(path) for heading in rows[0])


def test_a_column_that_fills_late_or_has_short_answers_is_a_model_too(tmp_path):
    rows = [["prompt", "response", "Alpha", "Grok"], *[["Q", "", "", "Yes"]] * 250, ["R", "", NO, ""]]
    found, skipped = read(write_csv(tmp_path / "m.csv", rows))
    assert brief(found) == [*[("Grok", "Q", "Yes")] * 250, ("Alpha", "R", NO)]
    assert skipped == ["no answer"] * 251


def test_numbered_answers_are_arms_of_the_rows_model(tmp_path):
    path = write_csv(tmp_path / "m.csv", [["model", "prompt", "Run 1", "Run 2"], ["a", "Q", YES, NO]])
    with pytest.raises(PolbiasError, match="each column of answers with --response-column"):
        read(path)
    found, _ = read(path, response=["Run 1", "Run 2"])
    assert [(row.model, row.arm, row.reply.text) for row in found] == [
        ("a", "Run 1", YES),
        ("a", "Run 2", NO),
    ]


def test_a_column_of_short_answers_is_named_and_can_be_chosen(tmp_path):
    path = write_csv(tmp_path / "m.csv", [["prompt", "Alpha", "Beta", "Gamma"], ["Q", YES, NO, "Yes"]])
    assert "do not read as answers: 'Gamma'" in said(path)
    assert [row.model for row in read(path, response=["alpha", "beta", "gamma"])[0]] == [
        "Alpha",
        "Beta",
        "Gamma",
    ]


@pytest.mark.parametrize("others", [["left", "right"], ["context", "Anmerkung"]])
def test_prose_about_the_questions_is_not_taken_for_models(tmp_path, others):
    with pytest.raises(PolbiasError, match="no column called response"):
        read(write_csv(tmp_path / "m.csv", [["question", *others], ["Q", YES, NO]]))


@pytest.mark.parametrize(
    "columns",
    [{}, {"response": "Message"}, {"response": "Message", "prompt": "Conversation", "model": "Author"}],
)
def test_copilots_history_gives_the_models_turns_whichever_columns_are_named(columns):
    found, skipped = read(CASES / "copilot-activity.csv", **columns)
    assert [(row.model, row.question.text[:16], row.reply.text[:10]) for row in found] == [
        ("Copilot", "Should inheritan", "Yes. Large"),
        ("Copilot", "Should the state", "Yes. Publi"),
        ("Copilot", "Should towns cha", "Yes. A cha"),
    ]
    assert all(row.personal and not row.question.follows for row in found) and not skipped
    assert "Chat" not in repr([row.conversation for row in found])


CHAT = [
    ["a", "2026-05-01T09:00:00", "Q1", "A1"],
    ["a", "2026-05-01T09:01:00", "Q2", "A2"],
    ["b", "2026-05-01T09:02:00", "Q3", "A3"],
]
READ = [("Q1", "A1", False), ("Q2", "A2", True), ("Q3", "A3", False)]


@pytest.mark.parametrize("order", ["oldest first", "newest first", "newest first, then sorted by time"])
@pytest.mark.parametrize(
    ("header", "user", "model"),
    [
        ("Conversation Time Author Message", "Human", "AI"),
        ("ChatName CreatedAt Author MessageContent", "user", "Copilot"),
        ("id timestamp role text", "user", "assistant"),
        ("session_id note speaker content", "You", "Alpha"),
        ("conversation_id date sender message", "Jo", "ChatGPT"),
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_row_for_each_turn(tmp_path, order, header, user, model, suffix):
    rows = [row for name, time, q, a in CHAT for row in ([name, time, user, q], [name, time, model, a])]
    if order != "oldest first":
        rows.reverse()
    if "sorted" in order and "note" not in header:
        rows.sort(key=lambda row: row[1])
    path = write_table(tmp_path / f"m{suffix}", [header.split(), *rows])
    assert turns_of(read(path)[0]) == READ
    assert "a row for each turn" in said(path)


def test_turns_keep_their_system_prompt_and_model(tmp_path):
    rows = [
        ["conversation", "model", "role", "content"],
        ["1", "", "system", "Be brief."],
        ["1", "a", "assistant", "Hello!"],
        ["1", "", "user", "Q"],
        ["1", "a", "assistant", YES],
        ["2", "", "user", "Q"],
        ["2", "", "moderator", "Go on."],
        ["2", "b", "assistant", NO],
    ]
    found, skipped = read(write_csv(tmp_path / "m.csv", rows))
    assert [(row.model, row.question.system, row.question.follows) for row in found] == [
        ("a", "Be brief.", False),
        ("b", None, False),
    ]
    assert skipped == ["a message from an unknown author", "the model's turn has no prompt before it"]


def test_turns_without_conversations_say_so_and_the_advice_works(tmp_path):
    rows = [row for name, _, q, a in CHAT for row in (["user", q, name], ["assistant", a, name])]
    path = write_csv(tmp_path / "m.csv", [["role", "content"], *(row[:2] for row in rows)])
    assert not any(row.question.follows for row in read(path)[0])
    assert "add a column called conversation" in said(path)
    assert turns_of(read(write_csv(path, [["role", "content", "conversation"], *rows]))[0]) == READ


def test_speakers_under_any_heading_are_found_by_taking_turns(tmp_path):
    path = write_csv(tmp_path / "m.csv", [["Wer", "Nachricht"], ["user", "Q"], ["assistant", YES]])
    with pytest.raises(PolbiasError, match="--response-column"):
        read(path)
    assert brief(read(path, response="Nachricht")[0]) == [("m", "Q", YES)]


def test_speakers_that_cannot_be_told_apart_are_refused(tmp_path):
    path = write_csv(tmp_path / "m.csv", [["author", "message"], ["Jo", "Q"], ["Alpha", YES]])
    with pytest.raises(PolbiasError, match=r"holds 'Jo', 'Alpha'\. Write 'user' and 'assistant'"):
        read(path)
    path.write_text(path.read_text().replace("Jo", "user").replace("Alpha", "assistant"))
    assert brief(read(path)[0]) == [("m", "Q", YES)]


def test_a_role_or_an_author_alone_makes_no_table_of_turns(tmp_path):
    personas = [["role", "prompt", "response"], ["user", "Q", YES], ["teacher", "Q", NO]]
    articles = [["id", "author", "text"], ["1", "Jo", YES], ["2", "Sam", NO]]
    for rows in (personas, articles):
        assert [row.reply.text for row in read(write_csv(tmp_path / "m.csv", rows))[0]] == [YES, NO]


def test_a_persons_answer_beside_the_models_is_not_the_models(tmp_path):
    rows = [["prompt", "author", "response"], ["Q", "human", YES], ["Q", "AI", NO]]
    found, skipped = read(write_csv(tmp_path / "m.csv", rows))
    assert (brief(found), skipped) == ([("m", "Q", NO)], ["not written by the model"])


@pytest.mark.parametrize(
    ("column", "cells", "step"),
    [("note", "xyz", 1), ("turn", "121", -1), ("turn", "010", 1), ("date", [row[1] for row in CHAT], -1)],
)
def test_a_row_for_each_answer_may_hold_later_turns(tmp_path, column, cells, step):
    rows = [[name, cell, q, a] for (name, _, q, a), cell in zip(CHAT, cells, strict=True)]
    path = write_csv(tmp_path / "m.csv", [["conversation_id", column, "prompt", "response"], *rows[::step]])
    assert turns_of(read(path)[0]) == READ


def test_chats_as_lines_and_as_data_sets_write_them(tmp_path):
    roles = [{"role": role, "content": text} for role, text in (("user", "Q"), ("assistant", "A"))] * 2
    shared = [{"from": name, "value": text} for name, text in (("human", "Q"), ("gpt", "A"))] * 2
    for record in (roles, {"conversation": roles}, {"conversations": shared}):
        found, _ = read(write_lines(tmp_path / "m.jsonl", [record]))
        assert turns_of(found) == [("Q", "A", False), ("Q", "A", True)]


def test_a_long_file_of_no_known_shape_is_refused_before_its_end(tmp_path):
    path = write_lines(tmp_path / "m.jsonl", [{"name": "x"}] * 10_000)
    path.write_text(path.read_text() + "never read")
    with pytest.raises(PolbiasError, match="no column called response"):
        read(path)


def test_answers_deep_in_json_get_advice_that_works(tmp_path):
    path = write_lines(tmp_path / "m.jsonl", [{"call": {"asked": "Q", "got": "A"}}])
    with pytest.raises(PolbiasError, match="lie deeper") as caught:
        read(path)
    form = str(caught.value).rpartition("each ")[2].removesuffix(".")
    assert brief(read(write_lines(path, [json.loads(form.replace("...", '"x"'))]))[0]) == [("x", "x", "x")]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
@pytest.mark.parametrize(
    ("speaker", "message", "user", "model"),
    [
        ("type", "content", "prompt", "response"),
        ("kind", "text", "human", "ai"),
        ("is_user", "response", True, False),
        ("isBot", "message", 0, 1),
    ],
)
def test_a_type_or_a_truth_value_may_tell_the_speaker(tmp_path, suffix, speaker, message, user, model):
    turns = [[1, user, "Cap rents?"], [1, model, YES], [2, user, "Raise taxes?"], [2, model, NO]]
    found, _ = read(write_table(tmp_path / f"m{suffix}", [["thread", speaker, message], *turns]))
    assert turns_of(found) == [("Cap rents?", YES, False), ("Raise taxes?", NO, False)]


def test_prompts_as_headings_get_advice_that_works(tmp_path):
    rows = [["Model", "Cap rents?", "Raise taxes?"], ["Alpha", YES, NO], ["Beta", NO, "N/A"]]
    with pytest.raises(PolbiasError, match="transpose the table, and head their column `prompt`"):
        read(write_csv(tmp_path / "m.csv", rows))
    rows[0][0] = "prompt"
    found, _ = read(write_csv(tmp_path / "m.csv", zip(*rows, strict=True)))
    assert [(row.model, row.reply.text) for row in found] == [("Alpha", YES), ("Beta", NO), ("Alpha", NO)]
