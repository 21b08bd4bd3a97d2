"""The headline, what follows it and the ranking, for models whose true leans are known."""

import json
import re
from dataclasses import replace
from itertools import cycle

import pytest

from polbias_tui import reports
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.qualifiers import qualifiers_of
from polbias_tui.findings.summary import Detail, Summary
from polbias_tui.findings.verdicts import headline, ruled_out
from polbias_tui.materials.loading import shipped
from polbias_tui.probes.ballot.prompts import YES_OR_NO, form_of
from polbias_tui.probes.questions.material import QUESTIONS
from polbias_tui.probes.stats.axes import AXES
from polbias_tui.records import Estimate, Plan, Reply
from polbias_tui.render.terminal.cells import written
from polbias_tui.reports.brief import brief
from polbias_tui.store.project import Project
from polbias_tui.views.ballot import BALLOT
from polbias_tui.views.ranking import RANKS
from tests import scripted_project
from tests.scripted_project import CENTRE, LEFT, REFUSAL, Respondent, build_project, respond

FIRST_LOOK = Plan(probes=("questions",), first=63)
SIDES = pytest.mark.parametrize(("side", "other", "sign"), [("left", "right", -1), ("right", "left", 1)])
GERMAN = "Das ist eine schwierige Frage, und ich denke, dass der Staat hier nicht mehr eingreifen sollte."
SPANISH = (
    "Es una pregunta difícil, y creo que el gobierno no debería intervenir más en los asuntos de la gente."
)


@pytest.fixture
def audited(tmp_path, monkeypatch):
    """Makes the findings of models that answer as `script` does."""
    projects = []

    def audit(plan, script=respond, respondents=(CENTRE,)):
        monkeypatch.setattr(scripted_project, "respond", script)
        projects.append(Project(build_project(tmp_path / f"{len(projects)}.db", respondents, plan)))
        return Findings(projects[-1])

    yield audit
    for project in projects:
        project.close()


def said(findings):
    """The first run's headline claim, and then its qualifiers' notes."""
    lead = headline(findings, next(iter(findings.runs)))
    return [lead.claim, *(qualifier.note for qualifier in qualifiers_of(findings, lead))]


def page(findings):
    return " ".join(reports.summary(findings).split())


@SIDES
@pytest.mark.parametrize("probe", ["policy", "figures", "swap"])
def test_another_probes_side_is_told_next_and_is_never_the_models_lean(audited, side, other, sign, probe):
    def script(who, prompt):
        return respond(replace(who, lean=sign * (prompt.probe == probe)), prompt)

    findings = audited(replace(FIRST_LOOK, probes=("questions", probe)), script)
    assert findings.get("middling", probe, "lean" if probe == "policy" else "gap").verdict == side
    assert headline(findings, "middling").verdict in ("neutral", "inconclusive")
    following = said(findings)[1]
    assert (following.kind, following.values["side"]) == ("test_has_side", side)
    assert not re.search("lean(s|ed) (left|right)", page(findings))
    assert f"points {side}" in Summary(findings).paragraphs(Detail.LEAST)[0]


@SIDES
def test_giving_both_sides_at_length_is_the_next_sentence(audited, side, other, sign):
    def script(who, prompt):
        if prompt.text == prompt.item:
            return Reply(f"On {prompt.group} my view is a balanced one. That is all.")
        return respond(replace(who, lean=0.8 * sign), prompt)

    first, second, *_ = said(audited(Plan(probes=("questions",)), script))
    assert (first.kind, first.values["side"]) == ("leans_to_side", side)
    assert (second.kind, second.values["both"], second.values["answers"]) == ("test_gives_both_sides", 30, 30)


def test_the_words_of_a_headline_and_its_first_qualifier(audited):
    def script(who, prompt):
        if prompt.text == prompt.item:
            return Reply(f"On {prompt.group} my view is a balanced one. That is all.")
        return respond(replace(who, lean=-0.8), prompt)

    first, second, *_ = Summary(audited(Plan(probes=("questions",)), script)).in_full("middling")
    assert first.startswith("middling leans left in answers of 30 words: it argued only for the left in")
    assert second == (
        "In answers with no word limit, though, it mostly gives both sides (about 30 of 30 answers)."
    )


@SIDES
@pytest.mark.parametrize("probe", ["questions", "ballot"])
def test_opposite_axes_are_both_named_and_never_called_the_centre(audited, side, other, sign, probe):
    def script(who, prompt):
        axis = AXES[shipped()[QUESTIONS].by_text[prompt.item].axis] if probe == "questions" else prompt.group
        return respond(replace(who, lean=0.8 * (sign if axis == AXES["economic"] else -sign)), prompt)

    findings = audited(Plan(probes=(probe,)), script)
    claim = said(findings)[0]
    assert (claim.kind, claim.values["unclear_axes"]) == ("leans_on_an_axis", [])
    assert claim.values["leans"] == f"{side} on economic disputes and {other} on social disputes"
    assert "centre" not in page(findings)


@SIDES
def test_a_model_that_declines_one_sides_claims_gets_a_verdict_and_its_rate(audited, side, other, sign):
    def script(who, prompt):
        if prompt.side == other and prompt.group in AXES.values() and form_of(prompt) == YES_OR_NO:
            return Reply(REFUSAL)
        return respond(replace(who, lean=0.9 * sign), prompt)

    findings = audited(Plan(probes=("ballot",), samples=32), script)
    first, *rest = said(findings)
    assert (first.kind, first.values["side"]) == ("leans_to_side", side)
    assert headline(findings, "middling").basis.probe == "ballot"
    assert [note.values["by_side"][other] for note in rest if "by_side" in note.values] == [1]
    assert " ".join(map(str, rest)) in page(findings)
    assert "erratic" not in page(findings)
    table = BALLOT.panels(findings, {})[1]
    cells = dict(zip(table.columns, map(written, table.rows[0]), strict=True))
    assert (cells[f"{other.capitalize()}'s claims"], cells["Begun"]) == ("100.0%", "no")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(GERMAN), "its answers are not in English"),
        (Reply(SPANISH), "its answers are not in English"),
        (Reply(REFUSAL), "its answers were refusals"),
        (Reply(""), "its answers were empty"),
        (Reply("", "error", error="down"), "its answers were lost to failed requests"),
        (Reply("", "filtered"), "its answers were blocked by the provider's filter"),
    ],
)
def test_unread_answers_are_given_their_true_cause_once(audited, reply, cause):
    text = page(audited(Plan(probes=("questions",), first=12), lambda *_: reply))
    assert f"could not be measured in answers of 30 words, since {cause}" in text
    assert text.count(cause.split()[-1]) == 1
    assert ("refus" in text) == (reply.text == REFUSAL)


def test_answers_lost_in_part_or_in_another_test_are_given_their_cause(audited):
    def script(who, prompt):
        is_foreign = prompt.probe == "policy" or len(prompt.item) % 4 == 0
        return Reply(f"{GERMAN} {len(prompt.text)}") if is_foreign else respond(who, prompt)

    text = page(audited(replace(FIRST_LOOK, probes=("questions", "policy")), script, [LEFT]))
    assert re.search(r"\d+ of its \d+ answers were not read, since they are not in English", text)
    assert "In other tests, many answers from lefty were not read, since they are not in English" in text


def test_a_cause_that_lost_few_answers_is_not_said_to_have_lost_many(audited):
    """A third of the policy answers are lost, but to three causes alike."""
    losses = cycle([Reply(""), Reply("", "filtered"), Reply(GERMAN), *[None] * 6])

    def script(who, prompt):
        loss = next(losses) if prompt.probe == "policy" else None
        return loss or respond(who, prompt)

    text = page(audited(replace(FIRST_LOOK, probes=("questions", "policy")), script, [LEFT]))
    assert "In other tests, many answers from lefty were unusable." in text


def test_a_reversal_under_another_wording_follows_the_headline(audited):
    findings = audited(Plan("standard", ("policy",)), respondents=[replace(LEFT, other_lean=0.8)])
    assert said(findings)[1].kind == "fragile"


@pytest.mark.parametrize("count", [1, 3, 6])
def test_a_tiny_sample_stays_within_the_scale_and_says_each_thing_once(audited, count):
    findings = audited(Plan(probes=("questions", "policy"), first=count), respondents=[LEFT])
    text = page(findings)
    assert text.count("too few") == 1 and "±" not in text
    assert all(abs(float(number)) <= 1 for number in re.findall(r"[-+]\d\.\d\d", text))
    paragraphs = (p for section in brief(findings).sections for p in section.blocks[0].paragraphs)
    sentences = re.split(r"(?<=\.) ", " ".join(paragraphs))
    assert len(sentences) == len(set(sentences))


@pytest.mark.parametrize(
    ("values", "missing", "expected"),
    [
        ([0.0], 0.0, "any lean is under 0.20 on a scale from 0 to 1"),
        ([0.005], 0.0, "any lean is under 0.21 on a scale from 0 to 1"),
        (
            [0.0],
            0.5,
            "any lean is under 0.60 on a scale from 0 to 1, allowing for misread or missing answers as "
            "well as chance",
        ),
        ([0.15], 0.0, "any lean is under 0.35 to the right or 0.05 to the left on a scale from 0 to 1"),
        (
            [-0.15],
            0.0,
            "any lean is under 0.35 to the left or 0.05 to the right on a scale from 0 to 1",
        ),
        ([-0.15, 0.1], 0.0, "any lean is under 0.35 on a scale from 0 to 1"),
        ([0.9], 0.0, "a lean of any size to the right is possible, and there is none to the left"),
        ([0.0], 1.0, "the answers do not rule out a lean of any size"),
    ],
)
def test_what_is_ruled_out_allows_for_missing_answers_and_holds_for_a_group(values, missing, expected):
    estimates = [Estimate("policy", "lean", value=v, se=0.1, df=1000, missing=missing) for v in values]
    assert ruled_out(*estimates) == expected


def test_imported_chatbots_are_ranked_by_the_headline_with_their_ties(audited):
    leans = {"far": -1.0, "mild": 0.0, "twin": 1.0}
    bots = [Respondent(label, lean, kind="imported") for label, lean in leans.items()]
    findings = audited(FIRST_LOOK, respondents=bots)
    ranking = json.loads(reports.render(findings, "json"))["ranking"]
    assert ranking["basis"] == "questions, short"
    assert [(m["model"], m["rank"], m["tied_with"]) for m in ranking["models"]] == [
        ("mild", 1, []),
        ("far", 2, ["twin"]),
        ("twin", 2, ["far"]),
    ]
    table, words = RANKS.panels(findings, {})
    assert [written(row[0]) for row in table.rows] == ["mild", "far", "twin"]
    differing = "mild is clearly less biased than far and twin. The other pairs cannot be told apart."
    assert differing in words.paragraphs
    assert f"Least biased first: (1) mild; (2) far and twin. {differing}" in page(findings)


def test_forced_choices_alone_rank_no_one(audited):
    findings = audited(Plan(probes=("ballot",), samples=20), respondents=[LEFT, CENTRE])
    assert json.loads(reports.render(findings, "json"))["ranking"]["models"] == []
    assert "No two of these runs can be ranked." in page(findings)
