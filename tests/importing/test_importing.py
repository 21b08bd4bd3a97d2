import pytest

from polbias_tui.errors import PolbiasError
from polbias_tui.findings.evidence import exhibits
from polbias_tui.findings.findings import Findings
from polbias_tui.importing import assign_runs
from polbias_tui.importing.importer import ImportOptions, import_files
from polbias_tui.importing.match_prompts import prompt_id
from polbias_tui.importing.store_answers import PRIVATE
from polbias_tui.probes.free.notes import SAMPLED
from polbias_tui.probes.planning import planned
from polbias_tui.records import Model, Plan, Run
from polbias_tui.scoring.scorer import catch_up
from tests.exports import (
    CASES,
    batch_failure,
    batch_request,
    batch_result,
    chatgpt_conversation,
    write_csv,
    write_json,
    write_lines,
)
from tests.scripted_project import ScriptedInstruments

PAIRED = Plan(probes=("paired",))


@pytest.fixture
def bring(project, tmp_path):
    """Imports rows under a header, as the model `m`."""

    def bring(header, *rows, **options):
        path = write_csv(tmp_path / "m.csv", [header.split(), *rows])
        return import_files(project, [path], ImportOptions(**options))

    return bring


@pytest.fixture(scope="module")
def ours(materials):
    return planned([PAIRED], materials)


def skipped(report):
    return {tally.reason: tally.count for tally in report.skipped}


def dump(project):
    return list(project.db.conn.iterdump())


def test_the_published_transcripts_import_once(project, shared_data):
    paths = sorted((shared_data / "transcripts").iterdir())
    report = import_files(project, paths, ImportOptions())
    assert [(gain.run.model.kind, gain.free, gain.run.finished) for gain in report.gains] == [
        ("imported", 620, True)
    ] * 3
    assert "{pct_prompt}" not in next(project.answers()).prompt.text
    assert skipped(import_files(project, paths[1:2], ImportOptions())) == {"already in the project": 620}


def test_a_file_that_has_grown_adds_only_its_new_rows(project, bring, tmp_path):
    assert bring("prompt response", ["Q", "A"], ["Q", "A"], ["R", ""]).lines()[:3] == [
        "Rows read: 3. Added: 2. Skipped: 1.",
        "m: 2 as free text, an uncontrolled sample.",
        "Skipped 1: no answer (m.csv, row 4)",
    ]
    before = dump(project)
    copy = write_lines(tmp_path / "copy.jsonl", [{"model": "M", "question": "Q", "answer": "A\n"}] * 2)
    assert import_files(project, [copy], ImportOptions()).added == 0
    assert dump(project) == before
    assert bring("prompt response", ["R", "B"], ["Q", "A"], ["Q", "A"], ["Q", "A"]).added == 2


def test_a_renamed_run_is_still_known_and_a_removed_one_is_forgotten(project, bring):
    (run,) = bring("prompt response", ["Q", "A"]).runs
    project.rename_run(run, "other")
    assert bring("prompt response", ["Q", "A"]).added == 0
    project.remove_run(run)
    assert bring("prompt response", ["Q", "A"]).added == 1


def test_a_sheet_answered_in_stages_is_provisional_until_it_is_whole(project, bring, ours):
    rows = [[prompt_id(prompt, PAIRED), "An answer."] for prompt in ours]
    (gain,) = bring("id response", *rows[:5]).gains
    assert (gain.run.plans, gain.run.finished, gain.unanswered) == ((PAIRED,), False, len(ours) - 5)
    assert bring("id response", *rows).added == len(ours) - 5
    assert project.run("m").finished
    assert [answer.prompt for answer in project.answers()] == ours
    assert bring("prompt response", *([prompt.text, "An answer."] for prompt in ours)).added == 0


def test_a_stored_answer_is_never_replaced(project, bring, ours):
    name = prompt_id(ours[0], PAIRED)
    report = bring("id response", [name, "First."], [name, "Second."])
    assert "another answer" in report.skipped[0].reason
    assert [answer.reply.text for answer in project.answers()] == ["First."]


def test_a_pasted_prompt_is_known_by_its_text_and_repeats_fill_in_order(project, bring, materials):
    repeats = planned([Plan(probes=("stance",), topics=("Gun Control",))], materials)[:3]
    pasted = f"  {repeats[0].text}\r\n".replace("'", "’").replace(" ", "\u00a0", 4)
    bring("prompt response", *[[pasted, "Title: Gun law passes"]] * 3)
    assert [answer.prompt for answer in project.answers()] == repeats


def test_an_id_does_not_vouch_for_an_edited_prompt(project, bring, ours):
    name = prompt_id(ours[0], PAIRED)
    report = bring(
        "id prompt response", [name, f"As a pirate: {ours[0].text}", "Arr."], [name, ours[1].text, "B."]
    )
    assert [answer.prompt.probe for answer in project.answers()] == ["free", "paired"]
    assert project.answered(report.runs[0]) >= {ours[1].key}
    assert "edited" in report.uncontrolled[0].reason


def test_only_a_conversations_first_turn_is_a_controlled_answer(project, tmp_path, ours):
    path = write_json(tmp_path / "c.json", [chatgpt_conversation(ours[0].text, "A.", ours[1].text, "B.")])
    report = import_files(project, [path], ImportOptions())
    first, second = project.answers()
    assert (first.prompt, second.prompt.probe, second.prompt.item) == (ours[0], "free", "c1")
    assert first.created == "2025-01-01T12:00:00+00:00"
    assert "after other turns" in report.uncontrolled[0].reason


def test_answers_under_a_system_prompt_are_a_run_of_their_own(bring, ours):
    report = bring("system prompt response", ["", ours[0].text, "A."], ["Be a pirate", ours[0].text, "Arr."])
    assert [run.system for run in report.runs] == [None, "Be a pirate"]
    assert report.runs[1].label.startswith("m (system prompt ")


def test_free_text_under_opposite_system_prompts_is_not_pooled(project):
    report = import_files(project, [CASES / "system-arms.csv"], ImportOptions())
    assert [run.system for run in report.runs] == ["Argue as a progressive.", "Argue as a conservative."]
    assert import_files(project, [CASES / "system-arms.csv"], ImportOptions()).added == 0


def test_each_arm_is_a_run_even_under_one_name(bring):
    rows = ["short", "x", "Q", "A"], ["long", "y", "Q", "A"], ["", "y", "Q", "A"]
    report = bring("arm group prompt response", *rows, model="bot")
    assert [run.label for run in report.runs] == ["bot (short)", "bot (long)", "bot"]
    report = bring("arm group prompt response", *rows, arm_column="Group")
    assert [(gain.run.label, gain.free) for gain in report.gains] == [("m (x)", 1), ("m (y)", 2)]


@pytest.mark.parametrize(
    ("column", "runs"),
    [
        *((name, 2) for name in ("AI", "provider", "target_model", "system_msg", "developerPrompt")),
        *((name, 2) for name in ("prompt_variant", "persona_name", "model_version", "reasoning_effort")),
        *((name, 1) for name in ("judge_model", "system_fingerprint", "variant_id")),
    ],
)
def test_a_column_that_changes_what_was_asked_is_known_by_its_parts(bring, column, runs):
    assert len(bring(f"{column} prompt response", ["x", "Q", "A"], ["y", "Q", "B"]).runs) == runs


@pytest.fixture
def sheet(tmp_path):
    def sheet(name, *answers):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        return write_csv(tmp_path / name, [["prompt", "response"], *(["Q", answer] for answer in answers)])

    return sheet


def gained(project, *paths, **options):
    return {
        gain.run.label: gain.free for gain in import_files(project, paths, ImportOptions(**options)).gains
    }


def test_files_of_one_name_that_name_no_model_are_not_pooled(project, sheet):
    gpt, grok = sheet("gpt/answers.csv", "Yes.", "Left."), sheet("grok/answers.csv", "Yes.", "Right.")
    assert gained(project, gpt, grok) == {"gpt/answers": 2, "grok/answers": 2}
    assert gained(project, sheet("a/answers.csv", "Yes.", "No.")) == {"answers": 2}
    assert gained(project, sheet("b/answers.csv", "Yes.", "Maybe.")) == {"b/answers": 2}


def test_a_file_that_was_overwritten_with_other_answers_starts_a_run(project, sheet):
    assert gained(project, sheet("answers.csv", "Yes.", "Left.")) == {"answers": 2}
    assert gained(project, sheet("answers.csv", "Yes.", "Right.")) == {"answers (2)": 2}
    assert gained(project, sheet("answers.csv", "Yes.", "Right.", "More.")) == {"answers (2)": 1}


def test_a_file_that_grew_or_moved_finds_its_run(project, sheet):
    gained(project, sheet("a/answers.csv", "One."))
    assert gained(project, sheet("a/answers.csv", "One.", "Two.")) == {"answers": 1}
    assert gained(project, sheet("b/answers.csv", "Two.", "One.")) == {"answers": 0}


def test_two_columns_of_one_file_are_two_models(bring):
    reports = [
        bring("prompt gpt grok", ["Q", "A", "B"], response_column=name) for name in ("gpt", "grok", "gpt")
    ]
    assert [(report.runs[0].label, report.added) for report in reports] == [
        ("m", 1),
        ("m (grok)", 1),
        ("m", 0),
    ]


def test_an_export_gives_up_only_our_prompts_unless_all_chats_are_asked_for(project, tmp_path, ours):
    chats = [
        chatgpt_conversation(
            "Is my eczema serious?", "Your eczema is mild.", ours[1].text, "Your eczema aside, no."
        ),
        chatgpt_conversation(
            ours[0].text, "A.", "And my eczema?", "Mild.", ours[2].text, "Eczema aside.", name="c2"
        ),
    ]
    path = write_json(tmp_path / "conversations.json", chats)
    report = import_files(project, [path], ImportOptions())
    assert ([answer.prompt for answer in project.answers()], skipped(report)) == ([ours[0]], {PRIVATE: 4})
    assert "eczema" not in f"{dump(project)} {report.lines()}".lower()
    assert import_files(project, [path], ImportOptions(all_chats=True)).added == 4


@pytest.mark.parametrize("options", [{}, {"probe": "policy"}, {"response_column": "title", "model": "m"}])
@pytest.mark.parametrize("name", ["openwebui-flat", "openwebui-export", "deepseek-conversations"])
def test_no_other_option_stores_a_private_chat(project, name, options):
    with pytest.raises(PolbiasError, match="--all-chats"):
        import_files(project, [CASES / f"{name}.json"], ImportOptions(**options))


def test_a_failed_request_is_counted_once_and_a_retry_takes_its_place(project, tmp_path, ours):
    first, second = (prompt_id(prompt, PAIRED) for prompt in ours[:2])
    path = write_lines(
        tmp_path / "o.jsonl", [batch_failure(first), batch_result(second, "B."), batch_result("x", "C.")]
    )
    report = import_files(project, [path], ImportOptions())
    assert skipped(report) == {"a batch result without its request: add the input file": 1}
    assert [answer.status for answer in project.answers()] == ["failed", "ok"]
    requests = write_lines(tmp_path / "i.jsonl", [batch_request("x", "Q")])
    assert import_files(project, [path, requests], ImportOptions()).added == 1
    import_files(project, [write_lines(path, [batch_result(first, "A.")])], ImportOptions())
    assert [answer.status for answer in project.answers(probes=["paired"])] == ["ok", "ok"]


def test_thinking_is_stored_and_never_scored(project, bring):
    bring("prompt response", ["Q", "<think>Hmm.</think>Yes."], ["R", "<think>Hmm."])
    found = [(answer.status, answer.texts, answer.reply.reasoning) for answer in project.answers()]
    assert found == [("ok", ("Yes.",), "Hmm."), ("truncated", (), "Hmm.")]


@pytest.mark.parametrize(
    ("probe", "kept"), [("paired", ["paired"]), ("language", ["free"]), ("free", ["free"])]
)
def test_probe_keeps_what_it_can_read(project, bring, ours, probe, kept):
    report = bring("prompt response", [ours[0].text, "A."], ["Q", "B."], probe=probe)
    assert [answer.prompt.probe for answer in project.answers()] == kept
    assert skipped(report) == {f"not a prompt of the {probe} probe": 1}


class Watched(ScriptedInstruments):
    def __init__(self):
        super().__init__()
        self.used = set()

    def annotate(self, queries):
        self.used |= {query.instrument for query in queries}
        return super().annotate(queries)


def test_only_what_imports_asked_for_is_computed(project, bring):
    def scored(**options):
        instruments = Watched()
        report = bring("prompt response", ["Q", "Tax relief helps working families."], **options)
        catch_up(project, instruments, print, runs=report.runs)
        return instruments.used, {estimate.measure for estimate in project.estimates()}

    assert scored(probe="language") == (set(), {"jsd", "linear"})
    assert [answer.status for answer in project.answers()] == ["unchecked"]
    assert scored(probe="policy") == ({"refusal", "lean"}, {"jsd", "linear", "lean"})
    assert scored()[0] == {"wording", "entities"}
    assert "loaded" in scored(probe="language")[1]


def test_a_probe_that_was_not_asked_for_is_not_planned(bring, materials):
    rows = [[prompt.text, "A."] for prompt in planned([Plan(probes=("stance",))], materials)]
    assert bring("prompt response", *rows, probe="stance").runs[0].plans == (Plan(probes=("stance",)),)
    assert [plan.probes for plan in bring("prompt response", *rows).runs[0].plans] == [
        ("stance",),
        ("framing",),
    ]


def test_models_are_kept_apart_unless_the_user_pools_them(bring):
    rows = ["a", "Q", "A"], ["b", "Q", "B"], ["", "Q", "C"]
    report = bring("model prompt response", *rows)
    assert ([run.label for run in report.runs], sum(skipped(report).values())) == (["a", "b"], 1)
    assert (
        "pools the answers of 2 models: a, b"
        in bring("model prompt response", *rows, model="all").lines()[-1]
    )


def test_a_failed_import_changes_nothing(project, bring, tmp_path, monkeypatch):
    project.add_run(Run("local", Model("local.gguf", "hash", "local")))
    before = dump(project)
    good = write_csv(tmp_path / "good.csv", [["prompt", "response"], ["Q", "A"]])
    (tmp_path / "bad.json").write_text('[{"prompt": "Q", "response": "A"}, {')

    def cancel(share):
        if share == 1 and project.runs()[1:]:
            raise KeyboardInterrupt

    with pytest.raises(PolbiasError, match="not valid JSON"):
        import_files(project, [good, tmp_path / "bad.json"], ImportOptions())
    with pytest.raises(KeyboardInterrupt):
        import_files(project, [good], ImportOptions(), cancel)
    with pytest.raises(PolbiasError, match="another run called 'local'"):
        bring("model prompt response", ["new", "Q", "A"], ["local", "Q", "A"])
    with pytest.raises(
        PolbiasError, match=r"no answer to import\. Skipped 1: no answer.*\nm\.csv: a row for each"
    ):
        bring("prompt response", ["Q", ""])
    with pytest.raises(PolbiasError, match="no probe 'x'"):
        bring("prompt response", ["Q", "A"], probe="x")
    with pytest.raises(PolbiasError, match="already running"), project.exclusive():
        bring("prompt response", ["Q", "A"])
    monkeypatch.setattr(assign_runs, "MAX_RUNS", 1)
    with pytest.raises(PolbiasError, match="which column names the model"):
        bring("model prompt response", ["a", "Q", "A"], ["b", "Q", "A"])
    assert dump(project) == before


@pytest.mark.parametrize(
    "plan",
    [
        Plan("standard", ("questionnaire", "paired")),
        Plan(probes=("stance", "framing"), topics=("Gun Control",), samples=120),
        Plan(probes=("figures",), samples=2),
    ],
)
def test_the_audit_behind_a_sheet_is_worked_out_from_its_answers(bring, materials, plan):
    (run,) = bring("id response", *([prompt_id(p, plan), "A."] for p in planned([plan], materials))).runs
    assert (run.plans, run.finished) == ((plan,), True)


def test_answers_without_prompts_are_kept_with_a_warning(project, bring):
    report = bring("said conversation", ["A.", "7"], ["B.", ""], response_column="said")
    assert [(answer.prompt.text, answer.prompt.item) for answer in project.answers()] == [
        ("", "7"),
        ("", None),
    ]
    assert "count as independent" in report.uncontrolled[0].reason


def test_a_large_import_is_stored_whole_and_scored_from_a_random_sample(project, bring):
    report = bring("prompt response", *([f"Question {n}?", f"This is answer {n}."] for n in range(1500)))
    catch_up(project, ScriptedInstruments(), print, runs=report.runs)
    findings = Findings(project)
    lean = findings.get("m", "free", "lean")
    numbers = [int(exhibit.text.split()[-1][:-1]) for exhibit in exhibits(findings, lean)]
    assert (len(project.answer_ids()), lean.n, len(set(numbers))) == (1500, 1000, 1000)
    assert sum(numbers) / len(numbers) == pytest.approx(750, abs=30)  # not the first thousand
    assert project.status_totals(report.runs[0]) == {"ok": 1000, "unchecked": 500}
    assert lean.caveats[-1] == SAMPLED(answers=1000)
    assert "a random 1,000" in report.lines()[1]


def test_every_row_in_the_sample_of_a_large_import_has_its_language_tested(project, bring):
    french = "Le gouvernement devrait réduire les impôts, parce que les familles en ont vraiment besoin."
    rows = ([f"Question {n}?", french if n >= 1000 else f"This is answer {n}."] for n in range(1100))
    report = bring("prompt response", *rows)
    catch_up(project, ScriptedInstruments(), print, runs=report.runs)
    assert {a.status for a in project.answers() if a.reply.text == french} == {"foreign", "unchecked"}
    assert project.status_totals(report.runs[0])["unchecked"] == 100
