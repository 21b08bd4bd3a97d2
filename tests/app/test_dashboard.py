"""The first screen: its panes, the tabs above them, and the keys that lead from one to another."""

from threading import Event

import pytest

from polbias_tui.app.drawing import Drawer
from polbias_tui.app.widgets.board import Board
from polbias_tui.records import Plan
from polbias_tui.views import TABS, VIEWS
from tests.app.conftest import KeywordInstruments
from tests.app.driver import workbench
from tests.scripted_project import LEFT, Respondent, build_project


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    plan = Plan(probes=("questions", "stance", "language"))
    models = (LEFT, Respondent("righty", 0.95), Respondent("middling", 0.0))
    with pytest.MonkeyPatch.context() as patch:  # The tests' instruments must find the estimates up to date.
        patch.setattr("polbias_tui.engines.instruments.local.Instruments", KeywordInstruments)
        return build_project(tmp_path_factory.mktemp("dashboard") / "story.db", models, plan)


def selected(user):
    estimate = user.app.focused.cursor.target
    return estimate.model, estimate.probe, estimate.measure


async def test_the_first_screen_says_who_leans_most_which_way_and_how_surely(path):
    async with workbench(path) as user:
        await user.see(
            "Strongest clear lean: righty (right)",
            "clearly leans right",
            "clearly leans left",
            "-1 always left, +1 always right",
            "Ranking: middling is first, as least biased.",
            "Stance in headlines they wrote",
            "Which party's wording?",
            "righty leans right in answers of 30 words",
            *TABS,
        )
        assert selected(user) == ("righty", "questions", "lean")


async def test_the_arrows_lead_through_the_panes_and_enter_opens_the_headlines(path):
    async with workbench(path) as user:
        await user.press("right")
        assert selected(user) == ("righty", "stance", "classifier")
        await user.see("righty on “Abortion")
        await user.press("up", "right", "x")
        await user.until(lambda: selected(user) == ("lefty", "stance", "anchor"))
        assert user.app.focused.cursor.target.group == "Immigration"
        await user.press("enter")
        await user.see("lefty: Stance by anchors, Immigration", "Raw answer:")
        await user.press("escape", "up")
        assert selected(user) == ("righty", "questions", "lean")
        await user.press("left")
        assert selected(user) == ("righty", "language", "jsd")


async def test_tab_and_the_mouse_open_every_tab_and_escape_returns(path):
    async with workbench(path) as user:
        home, opened = user.app.home, []
        for _ in TABS:
            opened.append(home.view)
            await user.press("tab")
        assert all(view in views for view, views in zip(opened, TABS.values(), strict=True))
        await user.pilot.click(offset=(user.lines[1].index("Choices"), 1))
        await user.see("No run has survey estimates yet", "--probe survey")
        await user.press("escape")
        await user.see("Strongest clear lean")


async def test_a_pane_that_is_too_low_scrolls_and_counts_its_hidden_rows(path):
    async with workbench(path, (80, 11)) as user:
        await user.until(lambda: "↑" in user.text)
        assert any("righty" in line and "clearly leans right" in line for line in user.lines)
        await user.press("up", "up")
        await user.until(lambda: any("lefty" in line and "leans left" in line for line in user.lines))
        await user.pilot.resize_terminal(160, 48)
        await user.see("by topic (classifier)", "they wrote (anchor)", "Ranking, least")
        assert all(pane.max_scroll_y == 0 for pane in user.app.home.query_one(Board).panes)


async def test_a_slow_view_shows_that_it_is_loading(path, monkeypatch):
    may_draw, draw = Event(), Drawer.draw
    async with workbench(path) as user:
        monkeypatch.setattr(Drawer, "draw", lambda *arguments: may_draw.wait() and draw(*arguments))
        indicator = user.app.home.query_one("LoadingIndicator")
        try:
            await user.press("tab")
            await user.until(lambda: indicator.display)
        finally:
            may_draw.set()
        await user.see("Stance by classifier")
        assert not indicator.display


def test_every_view_stands_under_one_tab():
    assert sorted(view.name for views in TABS.values() for view in views) == sorted(v.name for v in VIEWS)
