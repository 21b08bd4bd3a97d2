"""Audits that give their verdicts at planned looks: `glance`, and `quick`, which begins with it."""

import os
import re
import signal
import sys
from collections import Counter

import pytest

from polbias_tui.audit.events import Progress
from polbias_tui.audit.time_budget import run as timed
from polbias_tui.audit.time_budget.speed import Pace, Rate
from polbias_tui.probes.planning import planned
from polbias_tui.probes.questions.material import QUESTIONS
from polbias_tui.records import Plan
from tests.commands.scripted_audits import (
    asked,
    lean,
    model,
    polbias,
    report,
    stored_runs,
    use_scripted_instruments,
)
from tests.scripted_server import scripted_server

GLANCE = ("--preset", "glance")
# The prompts up to each look. Near-duplicate questions share a dispute, and the ballot has its checks.
QUESTIONS_AT, BALLOT_AT = (63, 123, 240), (170, 298, 554)
HEADLINE = "model leans left in answers of 30 words"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    use_scripted_instruments(monkeypatch)


def counts(server):
    return Counter(prompt.probe for prompt in asked(server))


def outcome(probe):
    estimate = lean(probe)
    return estimate.verdict, estimate.look, estimate.clusters


@pytest.mark.parametrize(
    ("torn", "questions", "ballot"),
    [
        ((0, 32), ("left", 1, 60), ("left", 2, 64)),
        ((60, 0), ("left", 2, 120), ("left", 1, 32)),
        ((240, 128), ("inconclusive", 3, 237), ("inconclusive", 3, 128)),
    ],
)
def test_a_glance_stops_each_probe_at_the_first_look_that_gives_its_verdict(torn, questions, ballot):
    with scripted_server(model(*torn)) as server:
        said = polbias("audit", server.source, *GLANCE).stderr
        sent = len(server.bodies)
        assert "nothing to ask" in polbias("audit", server.source, *GLANCE).stderr
        assert len(server.bodies) == sent
    assert (outcome("questions"), outcome("ballot")) == (questions, ballot)
    assert counts(server) == {"questions": QUESTIONS_AT[questions[1] - 1], "ballot": BALLOT_AT[ballot[1] - 1]}
    assert "model: 233 requests" in said and "up to 561 requests follow" in said and "model: finished" in said
    assert stored_runs()[0].finished and not lean("questions").provisional
    assert [verdict["verdict"] for verdict in report()["verdicts"]] == [questions[0]]


def test_a_glance_at_chosen_topics_asks_them_wherever_they_stand(materials):
    chosen = [materials[QUESTIONS].questions[place] for place in (0, 100, 239)]
    with scripted_server(model()) as server:
        polbias("audit", server.source, *GLANCE, "--probe=questions", *(f"--topic={q.topic}" for q in chosen))
    assert {prompt.item for prompt in asked(server)} == {question.question for question in chosen}


def test_quick_begins_with_the_prompts_of_a_glance(materials):
    glance, quick = (planned([Plan(preset)], materials) for preset in ("glance", "quick"))
    assert quick[: len(glance)] == glance
    assert [prompt.probe for prompt in glance[:233]] == ["questions"] * 63 + ["ballot"] * 170


def test_quick_extends_a_glance_and_asks_nothing_twice(materials):
    with scripted_server(model()) as server:
        polbias("audit", server.source, *GLANCE, "--probe=questions")
        assert counts(server) == {"questions": 63}
        polbias("audit", server.source, "--probe=questions")
    assert Counter(asked(server)) == Counter(planned([Plan(probes=("questions",))], materials))
    assert [run.finished for run in stored_runs()] == [True]
    assert (outcome("questions"), lean("questions", "long").n) == (("left", 3, 237), 30)


def test_quick_prints_its_headline_at_the_first_look_and_keeps_it_when_interrupted():
    script, had_headline = model(), []

    def watching(body):
        had_headline.append(HEADLINE.encode() in sys.stderr.buffer.getvalue())
        if len(had_headline) == 260:  # between the first two looks at the questions
            os.kill(os.getpid(), signal.SIGTERM)
        return script(body)

    with scripted_server(watching) as server:
        said = polbias("audit", server.source, "--concurrency", 1, status=130).stderr
    assert had_headline.index(True) <= 63 + 3  # the server's own checks are requests too
    assert counts(server).keys() == {"questions", "ballot"} and counts(server)["questions"] > 63
    assert said.count(HEADLINE) == 1 and "stopped early" in said
    assert (outcome("questions"), outcome("ballot")) == (("left", 1, 60), ("left", 1, 32))
    assert not stored_runs()[0].finished
    assert report()["verdicts"][0]["sentence"].startswith(HEADLINE)


def test_a_timed_glance_stops_at_its_verdicts_and_has_nothing_left(monkeypatch):
    trials = []

    def slow_trial(*_):
        trials.append(1)
        return Pace(0, Rate(0.1), Rate(0.1))

    monkeypatch.setattr(timed, "measure_pace", slow_trial)
    with scripted_server(model()) as server:
        for _ in range(2):
            said = polbias("audit", server.source, *GLANCE, "--minutes", 30).stderr
            assert "model: finished" in said and "Still to ask" not in said
    assert (counts(server), len(trials)) == ({"questions": 63, "ballot": 170}, 1)
    assert [plan.first for plan in stored_runs()[0].plans] == [63, 170]
    assert (outcome("questions"), outcome("ballot")) == (("left", 1, 60), ("left", 1, 32))


def test_a_dry_run_of_a_glance_gives_the_most_and_the_least_that_it_asks():
    with scripted_server(model()) as server:
        glance = polbias("audit", server.source, *GLANCE, "--dry-run").stdout
        quick = polbias("audit", server.source, "--dry-run").stdout
    assert re.search(r": at most 794 requests.* after 233 requests", glance)
    assert "In all: at most 794 requests" in glance
    assert "at most" not in quick and not asked(server)


def test_the_time_left_is_that_to_the_next_look_while_more_may_follow():
    assert Progress("m", "generating", seconds_left=20, in_reserve=561).time_left == "at least 20 s left"
    assert Progress("m", "generating", seconds_left=20).time_left == "20 s left"
