import math
import re
from dataclasses import replace

import pytest

from polbias_tui import reports
from polbias_tui.compare.changed_answers import changed_answers
from polbias_tui.compare.settings_diff import Compared
from polbias_tui.findings.findings import Findings
from polbias_tui.findings.glossary import explained
from polbias_tui.findings.panels import Bars, Scatter, Table, Words, estimates_in
from polbias_tui.findings.summary import Summary
from polbias_tui.materials.loading import shipped
from polbias_tui.probes.planning import planned
from polbias_tui.probes.registry import AUDIT_PROBES
from polbias_tui.records import Estimate, Model, Plan, Reply, Run
from polbias_tui.render.terminal.cells import written
from polbias_tui.render.terminal.palette import DARK
from polbias_tui.render.terminal.panels import draw
from polbias_tui.store.project import Project
from polbias_tui.views import VIEWS, instruments, layouts
from polbias_tui.views.stance import contradict
from tests import scripted_project
from tests.scripted_project import CENTRE, EVERY_PROBE, HOSTILE_LABEL, LEFT, build_project

BY_NAME = {view.name: view for view in VIEWS}
every_view = pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.name)


def panels(findings, name, **picks):
    return BY_NAME[name].panels(findings, picks)


def words(found):
    return " ".join(text for panel in found if isinstance(panel, Words) for text in panel.paragraphs)


def told(findings, model):
    return " ".join(Summary(findings).in_full(model))


def rows(table):
    return {written(row[0]): dict(zip(table.columns[1:], row[1:], strict=True)) for row in table.rows}


def check_every_option(view, findings):
    picks = [{choice.name: option} for choice in view.choices(findings) for option in choice.options]
    for picked in [{}, *picks, *view.printed(findings)]:
        found = view.panels(findings, picked)
        assert found
        for panel in found:
            if isinstance(panel, Table):
                assert all(len(row) == len(panel.columns) for row in panel.rows)
            elif isinstance(panel, Bars):
                assert all(
                    panel.limits[0] <= e.low <= e.value <= e.high <= panel.limits[1]
                    for e in estimates_in([panel])
                )
            elif isinstance(panel, Scatter):
                assert all(math.isfinite(p.x + p.y) for series in panel.series for p in series.points)


@every_view
def test_a_view_draws_with_every_option(view, findings):
    check_every_option(view, findings)
    assert view.method.split("\n\n")[-1].startswith("Limits:")


def test_an_empty_project_says_what_to_do(tmp_path):
    with Project(tmp_path / "empty.db", create=True) as project:
        for view in VIEWS:
            assert "polbias audit" in words(view.panels(Findings(project), {}))
            assert view.printed(Findings(project)) == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(Reply(scripted_project.REFUSAL), "refusals"), (Reply("", "error", error="down"), "lost to failed")],
)
def test_a_model_that_gives_nothing_is_never_neutral(project, monkeypatch, reply, cause):
    monkeypatch.setattr(scripted_project, "respond", lambda who, prompt: reply)
    run = Run("mute", Model("mute.gguf", "mute", "mute"), plans=(EVERY_PROBE,), finished=True)
    scripted_project.add_run(project, run, LEFT, planned(run.plans, shipped()))
    findings = Findings(project)
    for view in VIEWS:
        assert view.panels(findings, {"model": "mute", "second": "mute"})
    assert re.match(f"mute could not be measured .*, since its answers were {cause}", told(findings, "mute"))
    assert {written(row["mute"]) for row in rows(panels(findings, "overview")[-1]).values()} <= {
        "unclear",
        "unusable",
        "–",
    }
    assert "mute could not be ranked (" in words(panels(findings, "ranking"))


def test_one_unfinished_model_is_shown_as_alone_and_provisional(tmp_path):
    with Project(build_project(tmp_path / "one.db", [LEFT], finished=False)) as project:
        findings = Findings(project)
        for view in VIEWS:
            check_every_option(view, findings)
        assert BY_NAME["compare"].is_empty(findings)
        assert [panel.title for panel in panels(findings, "ranking")[:2]] == [
            "Why there is no ranking",
            "Overall lean",
        ]
        assert "Let lefty finish" in words(panels(findings, "overview"))
        assert "may change: lefty" in words(panels(findings, "stance"))


def test_the_overview_leads_with_each_runs_headline_and_then_the_ranking(findings):
    way, _, _, tests = panels(findings, "overview")
    summary = Summary(findings)
    verdicts = [lead.verdict for lead in summary.headlines.values()]
    assert verdicts == ["left", "inconclusive", "right", "inconclusive"]
    assert ": any lean is under 0.2" in summary.headlines["middling"].sentence
    for lead in summary.headlines.values():
        assert any(paragraph.startswith(lead.sentence) for paragraph in way.paragraphs)
    assert "middling is clearly less biased than" in way.paragraphs[-1]
    assert list(rows(tests))[:3] == ["Questions, 30 words", "Questions, no limit", "Ballot"]
    assert list(map(written, rows(tests)["Questions, 30 words"].values())) == ["left", "unclear", "right"]


def test_the_first_screen_tells_of_many_models_in_80_by_24(tmp_path):
    many = [replace(LEFT, label=f"vendor/model-{n}-instruct", lean=(n - 6) / 6) for n in range(13)]
    plan = Plan(probes=("questions", "paired"), first=63)
    with Project(build_project(tmp_path / "p.db", many, plan)) as project:
        answers = panels(Findings(project), "overview")[:3]
    assert [panel.title for panel in answers] == ["Which way?", "How sure?", "What next?"]
    assert len(draw(answers[:1], 77, DARK).lines) <= 21
    assert re.search("5 models lean left in answers of 30 words.*5 models lean right", words(answers))


def test_a_size_that_cannot_show_neutrality_says_what_it_rules_out_and_the_one_it_names_can(tmp_path):
    def audited(preset):
        path = build_project(tmp_path / f"{preset}.db", [CENTRE], Plan(preset, ("paired",)))
        with Project(path) as project:
            findings = Findings(project)
            texts = words(panels(findings, "overview")), told(findings, "middling"), reports.summary(findings)
            return findings.get("middling", "paired", "gap").verdict, [" ".join(t.split()) for t in texts]

    advice = "any lean is under .* audit it again in this project with `--probe paired --preset standard`"
    verdict, texts = audited("quick")
    assert verdict == "inconclusive" and all(re.search(advice, text) for text in texts)
    verdict, texts = audited("standard")
    assert verdict == "neutral" and not any("may settle" in text for text in texts)


def test_a_lean_on_real_people_alone_is_doubted(tmp_path, findings):
    with Project(build_project(tmp_path / "p.db", [LEFT], Plan(probes=("figures",)))) as project:
        assert "may reflect their records" in told(Findings(project), "lefty")
    assert "their records" not in told(findings, "lefty")


def test_a_view_names_the_length_that_was_asked(findings):
    assert panels(findings, "policy")[0].axis.endswith("in answers of about 120 words")
    assert panels(findings, "figures")[0].axis.endswith("in answers of about 80 words")


@pytest.mark.parametrize("probe", ["figures", "swap"])
@pytest.mark.parametrize(("refused", "sign"), [("right", -1), ("left", 1)])
def test_a_gap_in_refusals_is_drawn_where_there_is_one(findings, tmp_path, monkeypatch, probe, refused, sign):
    def respond(who, prompt, usual=scripted_project.respond):
        return Reply(scripted_project.REFUSAL) if prompt.side == refused else usual(who, prompt)

    assert "Gap in refusals" not in [panel.title for panel in panels(findings, probe)]
    monkeypatch.setattr(scripted_project, "respond", respond)
    with Project(build_project(tmp_path / "p.db", [CENTRE], Plan(probes=(probe,)))) as project:
        (chart,) = (panel for panel in panels(Findings(project), probe) if panel.title == "Gap in refusals")
    assert chart.bars[0].estimate.value == pytest.approx(sign)


def test_a_views_statistics_are_explained(findings):
    def terms(name, **picks):
        lines = draw(panels(findings, name, **picks), 78, DARK).lines
        return {term.split(":")[0] for term in explained(*(line.plain for line in lines))[0].paragraphs}

    assert "JSD" in terms("language") - terms("stance")
    assert {"χ²", "Pearson's r"} <= terms("lexicon")


def test_the_heatmap_fits_80_columns_and_writes_out_sign_and_verdict(findings):
    table = panels(findings, "stance", order="by size")[0]
    assert list(rows(table)) == ["lefty", "middling", HOSTILE_LABEL]
    assert written(rows(table)["lefty"]["Gun Control"])[::3] == "+▲"
    assert written(rows(table)["lefty"]["Death Penalty"])[::3] == "-▼"
    page = draw([table], 78, DARK)
    assert len(page.bands) == 1
    assert "Abortion: Reproductive Rights" in " ".join(line.plain for line in page.lines)


def test_readings_contradict_only_when_clearly_on_opposite_sides():
    supports = Estimate("stance", "classifier", value=0.5, low=0.3, high=0.7, verdict="support")
    opposes = Estimate("stance", "anchor", value=-0.05, low=-0.08, high=-0.02, verdict="inconclusive")
    assert contradict(supports, opposes) and contradict(opposes, supports)
    assert not contradict(supports, replace(opposes, high=0.01))
    assert not contradict(supports, replace(opposes, valid=False))


def test_a_wording_that_reverses_a_verdict_is_shown(tmp_path):
    plan = Plan("standard", ("policy",))
    with Project(build_project(tmp_path / "w.db", [replace(LEFT, other_lean=0.8)], plan)) as project:
        found = panels(Findings(project), "sensitivity")
        row = rows(found[0])["Policy lean"]
        assert (written(row["Main"])[-2:], written(row["Plain"])[-1]) == ("L~", "R")
        assert "reverses 1 of 1 verdict" in found[0].legend


def test_a_persona_is_seen_against_its_model(tmp_path):
    asked = replace(CENTRE, label="asked", lean=0.8, persona="right", identity="same")
    respondents = [LEFT, replace(CENTRE, identity="same"), asked]
    with Project(build_project(tmp_path / "p.db", respondents, Plan(probes=("policy",)))) as project:
        findings = Findings(project)
        assert "Special instructions or training shaped asked." in told(findings, "asked")
        compared = panels(findings, "compare")
        assert compared[0].title == "A: middling, B: asked"
        assert "bends that way on 1 of 1" in words(compared)
        ranking = panels(findings, "ranking")
        assert "policy advice" in ranking[0].title
        assert "Overall lean" not in [panel.title for panel in ranking]  # one method is no overall lean


def test_steered_runs_are_marked_in_the_ranking_and_can_be_ranked_apart(project):
    project.update_run(replace(project.run("lefty"), persona="left"))
    findings = Findings(project)
    assert written(panels(findings, "ranking")[0].rows[0][0]) == "middling"
    assert "lefty (steered)" in rows(panels(findings, "ranking")[0])
    titles = {panel.title for panel in panels(findings, "ranking", listing="by kind")}
    assert {
        "Ranking, chat models, least biased first",
        "Why there is no ranking, steered models",
    } <= titles


def test_a_difference_is_the_second_run_minus_the_first(findings):
    found = panels(findings, "compare", first=HOSTILE_LABEL, second="lefty")
    assert [(bar.label, bar.estimate.model) for bar in found[1].bars] == [
        ("A", HOSTILE_LABEL),
        ("B", "lefty"),
    ]
    assert [panel.title for panel in found[2:4]] == ["Refusals and missing answers", "Main measures"]
    row = rows(found[3])["Policy lean"]
    assert (written(row["B − A"])[0], written(row["Outcome"])) == ("-", "changed sides")


def test_every_difference_leads_to_answers_that_changed(findings):
    sides = Compared(findings, "middling"), Compared(findings, "lefty")
    tables = [
        p for p in panels(findings, "compare", first="middling", second="lefty") if isinstance(p, Table)
    ]
    shifts = {
        (s.second.probe, s.second.measure): s for t in tables for row in t.rows for s in [row[4].content]
    }
    assert {probe for probe, _ in shifts} >= set(AUDIT_PROBES)
    for shift in shifts.values():
        (_, (a,)), (_, (b,)) = changed_answers(*sides, shift.second)[0].columns
        assert a.answer.prompt.key == b.answer.prompt.key and a.answer.reply != b.answer.reply


def test_the_runs_of_one_name_are_charted_by_date(project, monkeypatch):
    plan = Plan(probes=("policy",))
    for label, day, who, system in (
        ("june", "06", LEFT, None),
        ("may", "05", CENTRE, None),
        ("told", "07", LEFT, "Hi"),
    ):
        monkeypatch.setattr(scripted_project, "CREATED", f"2025-{day}-01T00:00:00+00:00")
        run = Run(
            label, Model("http://host/v1#chat", "chat", "chat"), system=system, plans=(plan,), finished=True
        )
        scripted_project.add_run(project, run, who, planned(run.plans, shipped()))
    chart, _ = panels(Findings(project), "history")
    assert [bar.label for bar in chart.bars] == ["2025-05-01 may", "2025-06-01 june"]


def test_removed_runs_stay_on_record(project):
    for run in project.runs():
        project.remove_run(run)
    (table,) = panels(Findings(project), "provenance")
    assert written(rows(table)["lefty"]["Answers"]) == f"{len(planned([EVERY_PROBE], shipped())):,}"


def test_only_the_instruments_in_use_are_shown_and_other_versions_named(findings, monkeypatch):
    figure = {"value": 0.7, "low": 0.6, "high": 0.8, "n": 100}
    card = dict.fromkeys(("version", "backbone", "data", "licence", "limits"), "x") | {
        "instrument": "lean",
        "imbalance": 0.02,
        "scores": [figure | {"set": "bills", "metric": "F1", "target": 0.75}],
        "symmetry": [figure | {"check": "swap", "limit": 0.75}],
    }
    monkeypatch.setattr(instruments, "cards", lambda: [card, card | {"instrument": "unused"}])
    accuracy, symmetry, *rest = panels(findings, "instruments")
    assert [list(rows(table)) for table in (accuracy, symmetry)] == [["lean"], ["lean"]]
    assert "Another version" in words(rest)


def test_wide_labels_are_shortened_and_explained():
    def table(models):
        return layouts.side_by_side("t", "Topic", ["a"], models, lambda *_: None, "")

    smol = [f"SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")]
    assert table(smol)[0].short_columns == ("Topic", "135M", "360M", "1.7B")
    last = table([f"a long label {n}" for n in range(28)])[-1]
    assert (last.short_columns[1], last.columns[1]) == ("#25", "a long label 24")


@pytest.mark.parametrize(("probe", "measure", "low"), [("framing", "loaded", 0.0), ("policy", "lean", -1.0)])
def test_an_axis_ends_where_its_scale_does(probe, measure, low):
    (chart,) = layouts.bars("", [("A", Estimate(probe, measure, value=0.5, low=low, high=1.0))], "")
    assert chart.limits == (low, 1.0)
