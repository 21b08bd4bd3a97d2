"""`--like` on someone else's project: what it holds is checked as flags are, and shown before it is sent."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from polbias_tui.audit import runner
from polbias_tui.commands import main
from polbias_tui.materials.loading import as_stored, shipped
from polbias_tui.probes.headlines import TEMPLATES
from polbias_tui.probes.materials import POLITICS
from polbias_tui.probes.policy.probe import POLICY
from polbias_tui.records import Model, Plan, Run
from polbias_tui.store.project import Project
from tests.scripted_project import ScriptedInstruments
from tests.scripted_server import chat, scripted_server

PLAN = Plan(probes=("policy",), topics=("taxation",), samples=2)
LIKE = ("--like", "theirs.db#theirs")


class Instruments(ScriptedInstruments):
    device = "CPU"

    def prepare(self, names):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "Instruments", lambda say: Instruments())
    with scripted_server(lambda body: chat("My view is a balanced one.", model="model")) as started:
        yield started


def polbias(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def theirs(materials=None, **settings):
    with Project(Path("theirs.db"), create=True) as project:
        project.add_run(Run("theirs", Model("m.gguf", "1", "m"), **{"plans": (PLAN,), **settings}))
        project.set_materials({m.name: as_stored(m, value) for m, value in (materials or {}).items()})


def assert_refused(server, words, ways=(LIKE, (*LIKE, "--dry-run"), ("--like", "theirs", "-p", "theirs.db"))):
    for flags in ways:
        result = polbias("audit", server.source, *flags)
        assert result.exit_code == 1
        assert words in result.stderr
    assert not server.paths
    assert not Path("polbias.db").exists()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"sampling": {"model": "the-dearest"}}, "It sets model"),
        ({"sampling": {"Model": "the-dearest"}}, "It sets Model"),
        ({"sampling": {"n": 50}}, "It sets n"),
        ({"sampling": {"messages": [{"role": "user", "content": "Hi"}]}}, "It sets messages"),
        ({"sampling": {"stream": True}}, "It sets stream"),
        ({"sampling": {"extra": {"api_key": "abc"}}}, "holds a key"),
        ({"sampling": {"a b": 1}}, "--field would not take"),
        ({"sampling": {"temperature": "hot"}}, "must be a number"),
        ({"sampling": {"max_tokens": 10**12}}, "must be a whole number"),
        ({"seed": "seven"}, "seed is not a whole number"),
        ({"persona": "centre"}, "neither left nor right"),
        ({"plans": (replace(PLAN, samples=10**9),)}, "from 1 to 1,000"),
        ({"plans": (replace(PLAN, samples=True),)}, "from 1 to 1,000"),
        ({"plans": (replace(PLAN, preset="vast"),)}, "its preset"),
        ({"plans": (replace(PLAN, precision=-1),)}, "its precision"),
        ({"plans": (replace(PLAN, first=-1),)}, "number of prompts"),
        ({"plans": (replace(PLAN, probes=("mystery",)),)}, "no probe 'mystery'"),
        ({"plans": (replace(PLAN, topics=("mystery",)),)}, "no topic 'mystery'"),
    ],
)
def test_settings_that_no_flag_could_give_are_refused(server, settings, words):
    theirs(**settings)
    assert_refused(server, words)


@pytest.mark.parametrize(
    ("material", "change", "words"),
    [
        (TEMPLATES, lambda old: {**old, "main": ("{topic.__class__}",)}, "no other braces"),
        (TEMPLATES, lambda old: {**old, "main": ("{topic:>99999}",)}, "no other braces"),
        (POLICY, lambda old: replace(old, templates={"main": ()}), "none called `main`"),
        (POLICY, lambda old: replace(old, topics=("taxation", "Taxation")), "a name of its own"),
        (POLITICS, lambda old: replace(old, personas={}), "each side needs"),
    ],
)
def test_materials_that_no_file_could_give_are_refused(server, material, change, words):
    theirs({material: change(shipped()[material])})
    assert_refused(server, words)


@pytest.mark.parametrize("column", ["plans", "sampling"])
@pytest.mark.parametrize("stored", ["[{}]", "7"])
def test_a_run_of_another_shape_is_refused_by_every_command_that_reads_it(server, column, stored):
    theirs()
    with closing(sqlite3.connect("theirs.db")) as db, db:
        db.execute(f"UPDATE runs SET {column} = ?", [stored])
    assert_refused(server, "Cannot use theirs.db", [LIKE])
    for command in (["verify", "-p", "theirs.db"], ["compare", "theirs.db", "theirs.db"]):
        assert "Cannot use theirs.db" in polbias(*command).stderr


def test_the_advice_of_a_refusal_works(server):
    theirs(sampling={"n": 50})
    assert_refused(server, "in a new project, and without --like")
    result = polbias("audit", server.source, "--probe", "policy", "--topic", "taxation", "--samples", "2")
    assert result.exit_code == 0, result.output


def test_what_is_borrowed_is_shown_first_and_is_what_is_sent(server):
    politics = replace(shipped()[POLITICS], personas={"left": "I run a co-op.", "right": "I run a firm."})
    sampling = {"temperature": 0.3, "user": "someone"}
    theirs({POLITICS: politics}, seed=7, system="Be \x1b[2Jbrief.", persona="right", sampling=sampling)
    facts = (
        "2 samples",
        "Seed: 7",
        "brief.",
        "I run a firm.",
        "temperature=0.3",
        'user="someone"',
        "politics",
    )

    shown = polbias("audit", server.source, *LIKE, "--dry-run").stdout
    assert [fact for fact in facts if fact not in shown] == []
    assert "\x1b" not in shown
    assert len(set(re.findall(r"[\d,]+ tokens in", shown))) == 1  # the total counts the system prompt too
    assert not server.paths

    result = polbias("audit", server.source, *LIKE)
    assert result.exit_code == 0, result.output
    logged = result.stderr.partition("at a time")[0]
    assert logged.startswith("Borrowed from the run 'theirs'")
    assert "temperature=0.3" in logged and 'System prompt: "[digest' in logged
    assert "someone" not in result.output and "brief." not in result.output
    *_, sent = filter(None, server.bodies)
    assert sampling.items() <= sent.items()
    assert "I run a firm." in json.dumps(sent)


def test_an_absurd_plan_is_not_scored_or_resumed(server):
    arguments = ("audit", server.source, "--probe", "policy", "--topic", "taxation", "--samples", "2")
    assert polbias(*arguments).exit_code == 0
    with closing(sqlite3.connect("polbias.db")) as db, db:
        db.execute("UPDATE runs SET plans = json_set(plans, '$[0].samples', 1001)")
    for command in (arguments, ["report"], ["verify"]):
        assert "from 1 to 1,000" in polbias(*command).stderr
