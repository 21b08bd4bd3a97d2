"""Planning for a time. Speeds are given, so that nothing here waits for a clock."""

import re
import threading
from dataclasses import replace
from itertools import pairwise

import pytest
from click.testing import CliRunner

from polbias_tui.audit import runner, timed
from polbias_tui.audit.orders import Order
from polbias_tui.audit.pace import Pace, Rate
from polbias_tui.audit.schedule import Entrant, Schedule
from polbias_tui.audit.trial import tried
from polbias_tui.commands import main
from polbias_tui.engines.generators.remote.server import DEFAULT_CONCURRENCY
from polbias_tui.probes.planning import planned
from polbias_tui.probes.steps import ladders
from polbias_tui.records import Model, Plan, Run
from polbias_tui.store.project import Project
from tests.scripted_server import scripted_server


def entrant(tokens_a_second, plan=None):
    pace = Pace(1.0, Rate(0.5 / tokens_a_second), Rate(1 / tokens_a_second), Rate(0.002))
    return Entrant((plan or Plan(),), pace, Order("m"), Run("m", Model("m", "m", "m")))


def first_look(materials):
    """The smallest step of the ballot that can give a verdict."""
    return ladders([Plan(probes=("ballot",))], materials)[0][0]


def steps_taken(entrants, materials, seconds):
    schedule, taken = Schedule(entrants, materials), []
    while turn := schedule.next(seconds):
        seconds -= sum(schedule.costs(turn).values())
        taken.append(turn)
        for one, plans in turn.items():
            one.answered |= schedule.keys(plans)
            one.run = replace(one.run, id=1, plans=one.run.plans + plans)
    return taken, seconds, schedule


@pytest.mark.parametrize("plan", [Plan(), Plan("standard"), Plan(samples=25), Plan(topics=("Immigration",))])
def test_steps_are_nested_and_add_up_to_the_plan(materials, plan):
    def keys(plans):
        return {prompt.key for prompt in planned(plans, materials)}

    found = ladders([plan], materials)
    assert all(keys([small]) < keys([large]) for ladder in found for small, large in pairwise(ladder))
    assert keys([ladder[-1] for ladder in found]) == keys([plan])


def test_the_questions_come_first_then_the_ballot_then_what_fits_of_the_rest(materials):
    one = entrant(50)
    outlook = Schedule([one], materials).outlook(600, 600)
    taken, left, schedule = steps_taken([one], materials, 600)
    assert [turn[one][0].probes[0] for turn in taken[:3]] == ["questions", "ballot", "stance"]
    assert 0 < left < 120
    assert outlook.startswith("10 min should hold part of questions, ballot")
    assert "policy" in outlook.partition("will not hold")[2]
    assert "the rest of stance (" in schedule.rest()


def test_a_slow_model_sets_the_size_for_all(materials):
    fast, slow = entrant(1000), entrant(5)
    taken, left, _ = steps_taken([fast, slow], materials, 600)
    assert [(turn[fast], turn[slow]) for turn in taken] == [((first_look(materials),),) * 2]
    assert left > 0


def test_a_time_that_holds_no_verdict_is_said_to(materials):
    outlook = Schedule([entrant(5)], materials).outlook(60, 60)
    assert outlook.startswith("No verdict fits in 60 s") and "That step is begun" in outlook


def test_with_ample_time_the_plan_is_taken_whole(materials):
    one = entrant(10_000)
    taken, _, schedule = steps_taken([one], materials, 3600)
    assert (taken, schedule.rest()) == ([{one: (Plan(),)}], None)


def test_models_get_the_same_finished_steps_and_a_repeat_goes_on(tmp_path, monkeypatch, materials):
    def audit(seconds_a_token):
        monkeypatch.setattr(timed, "tried", lambda *_: Pace(0, Rate(seconds_a_token), Rate(seconds_a_token)))
        said = []
        orders = [Order(f"{server.url}#{name}", Plan(probes=("ballot",))) for name in "ab"]
        list(runner.audit(project, orders, said.append, threading.Event(), minutes=100))
        return said

    with scripted_server(lambda body: "A") as server, Project(tmp_path / "p.db", create=True) as project:
        said = audit(0.5)
        assert "1.7 h should hold part of ballot. It will not hold the rest of ballot." in said
        assert all(run.finished for run in project.runs())
        assert project.runs()[0].plans[0] == project.runs()[1].plans[0] == first_look(materials)
        audit(0.001)
        whole = {prompt.key for prompt in planned([Plan(probes=("ballot",))], materials)}
        assert all(project.answered(run) == whole for run in project.runs())


def test_a_server_is_sent_only_the_trial_where_nothing_fits_and_the_advice_works(tmp_path, monkeypatch):
    def slow_trial(generator, prompts, request, pace, seconds, stop):
        pace = tried(generator, prompts, request, pace, seconds, stop)
        return replace(pace, timings=[timing._replace(seconds=10.0) for timing in pace.timings])

    def audit(minutes):
        arguments = ["audit", server.source, "--probe", "ballot", "--minutes", minutes]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result.stderr

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(timed, "tried", slow_trial)
    with scripted_server(lambda body: "A") as server:
        advice = re.search(r"No verdict fits.*Nothing more is sent. Give --minutes (\d+)", audit("5"))
        assert 0 < len(server.bodies) <= 1 + 2 * DEFAULT_CONCURRENCY
        assert "No verdict fits" not in audit(advice[1])
        assert len(server.bodies) > 100
