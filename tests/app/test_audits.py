"""Starting, pausing and managing audits through the real runner, with scripted models behind a server."""

import json
import os
import time
from dataclasses import asdict, replace

import pytest

from polbias_tui.app.widgets.texts import Texts
from polbias_tui.audit.durations import speed
from polbias_tui.audit.events import Progress
from polbias_tui.audit.request import AuditRequest
from polbias_tui.engines.models.discovery import LocalModel
from polbias_tui.probes.presets import PRESETS
from polbias_tui.records import Answer, Model, Plan, Prompt, Reply, Run
from polbias_tui.store.project import Project
from polbias_tui.text import printable
from tests.app.driver import workbench
from tests.scripted_server import scripted_server

SMALL = Plan(probes=("stance",), topics=("Immigration",))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "story.db"


def runs(path):
    with Project(path) as project:
        return {run.label: run for run in project.runs()}


def answers(path):
    with Project(path) as project:
        return list(project.answers())


async def narrow_to_small(user):
    probes = user.app.screen.query_one("#probes")
    probes.deselect_all().select("stance")
    await user.fill(topics="immigration")


async def test_from_three_models_to_a_report(path, server):
    async with workbench(path) as user:
        await user.see("This project is empty", "Run the demo", "Import answers")
        await user.press("enter")
        await user.see("New audit")
        for name in ("keen", "cross", "torn"):
            await user.type(f"{server.url}#{name}")
            await user.see(f"#{name}")
        await narrow_to_small(user)
        await user.see("No speed is measured yet")
        assert not path.exists()
        await user.fill(minutes="10")
        await user.press("ctrl+s")
        await user.until(lambda: path.exists())
        await user.audits_end()

        await user.see("Stance in headlines")
        sheet = user.app.focused
        await user.until(lambda: len({spot.target.model for spot in sheet.spots}) == 3)
        await user.press("x")
        await user.until(lambda: sheet.cursor.target.measure == "anchor")
        await user.press("1")
        await user.type("class")
        await user.until(lambda: sheet.cursor.target.measure == "classifier")
        keen = sheet.cursor.target
        await user.press("down")
        cross = sheet.cursor.target
        assert (keen.model, keen.verdict, cross.model, cross.verdict) == (
            "keen",
            "support",
            "cross",
            "oppose",
        )

        await user.press("enter")
        await user.see("condemn immigration", "Prompt:", "Raw answer:", "95% interval")
        exhibit = user.app.screen.query_one(Texts).current
        await user.press("c")
        assert user.app.clipboard == exhibit.text
        await user.press("C")
        assert exhibit.answer.prompt.text in user.app.clipboard
        assert f"seed {exhibit.answer.seed}" in user.app.clipboard
        await user.press("question_mark")
        await user.see("Instrument: stance, version keywords")

        await user.press("escape", "escape", "r")
        await user.see("story-report.html")
        await user.type(str(path.with_name("report.json")))
        await user.see("Saved")
    reported = json.loads(path.with_name("report.json").read_text())["estimates"]
    assert {"keen", "cross", "torn"} == {estimate["model"] for estimate in reported}


async def test_the_form_offers_a_glance_and_ticks_the_chosen_presets_probes(path):
    async with workbench(path) as user:
        await user.press("a")
        await user.see("glance", "paper")
        form = user.app.screen
        probes, (glance, _, standard, _) = form.query_one("#probes"), form.query("RadioButton")
        assert "paired" not in probes.selected
        glance.value = True
        await user.until(lambda: set(probes.selected) == {"questions", "ballot"})
        probes.deselect("ballot")
        standard.value = True
        await user.until(lambda: form._preset == "standard")
        assert form._plan("standard").probes == ("questions",)


async def test_only_what_is_ticked_has_a_mark_so_that_it_shows_without_colour(path):
    async with workbench(path, (100, 50)) as user:
        await user.press("a")
        await user.see("●▌ quick", " ▌ glance")
        form = user.app.screen
        form.query_one("Collapsible").collapsed = False
        await user.see("X▌ stance", " ▌ Go on even")
        form.query("RadioButton").first().value = True
        form.query_one("Checkbox").value = True
        await user.see("●▌ glance", " ▌ quick", "X▌ ballot", " ▌ stance", "X▌ Go on even")


async def test_a_paused_audit_resumes_and_extends_without_asking_twice(path, server):
    server.gate.clear()
    requests = [AuditRequest(f"{server.url}#{name}", SMALL) for name in ("keen", "cross")]
    async with workbench(path, requests=requests) as user:
        await user.until(lambda: server.bodies)
        await user.see("1 queued")
        await user.press("p")
        await user.see("Pausing")
        server.gate.set()
        await user.see("Paused, with")
        assert list(runs(path)) == ["keen"]
        await user.press("p")
        await user.audits_end()
        assert [run.finished for run in runs(path).values()] == [True, True]
        before = len(answers(path))

        await user.press("m")
        await user.see("keen finished", "cross finished")
        await user.press("e")
        await user.see("Extend keen", "about")
        await narrow_to_small(user)
        await user.fill(topics="Gun Control")
        await user.press("ctrl+s")
        await user.see(f"Address: {server.url}", "Cost:")
        await user.press("y")
        await user.until(lambda: len(runs(path)["keen"].plans) == 2)
        await user.audits_end()
    assert len(server.bodies) == len(answers(path)) > before


async def test_quitting_pauses_the_audit_and_a_later_session_continues_it(path, server):
    server.gate.clear()
    plan = Plan(probes=("stance",), topics=("Immigration", "Gun Control", "Death Penalty"))
    async with workbench(path, requests=[AuditRequest(f"{server.url}#keen", plan)]) as user:
        await user.until(lambda: server.bodies)
        await user.press("q")
        await user.see("Pause the audit and quit?")
        await user.press("y")
        await user.see("Pausing")
        server.gate.set()
        await user.until(lambda: user.app.return_code == 0)
    assert not runs(path)["keen"].finished
    async with workbench(path) as user:
        await user.press("m")
        await user.see("keen unfinished")
        await user.press("c")
        await user.see(f"Address: {server.url}")
        await user.press("y")
        await user.see("keen finished")
    assert len(server.bodies) == len(answers(path))


async def test_bad_input_keeps_the_form_and_a_failed_audit_lets_the_next_one_pass(path, server):
    async with workbench(path, requests=[AuditRequest("missing.gguf")]) as user:
        await user.see("The audit has stopped", "missing.gguf")
        await user.press("escape", "a")
        await user.see("New audit")
        await user.press("ctrl+s")
        await user.see("Tick a model")
        await user.type(__file__)
        await user.see("GGUF")
        await user.type(f"{server.url}#keen")
        await narrow_to_small(user)
        for field, text, complaint in (("minutes", "nan", "above zero"), ("seed", "x", "whole number")):
            await user.fill(**{field: text})
            await user.press("ctrl+s")
            await user.see(complaint)
            await user.fill(**{field: ""})
        await user.fill(label="[/b] mine", seed="7", system="Be brief.")
        await user.press("ctrl+s")
        await user.see("The audit of [/b] mine is finished")
        await user.press("m")
        await user.see("missing.gguf paused")
        await user.press("down", "x")
        await user.until(lambda: "missing.gguf paused" not in user.text)
    run = runs(path)["[/b] mine"]
    assert (run.seed, run.system) == (7, "Be brief.")


async def test_the_form_says_the_cost_and_sets_a_servers_fields(path, server):
    async with workbench(path) as user:
        await user.press("a")
        await user.type(f"{server.url}#keen")
        await narrow_to_small(user)
        await user.fill(effort="high", fields="top_k=7", label="keen", **{"max-tokens": "900"})
        await user.see("Each server gets", "tokens in and", "up to 900 tokens a reply")
        assert not server.bodies
        await user.press("ctrl+s")
        await user.see("The audit of keen is finished")
    sent = server.bodies[-1]
    assert (sent["reasoning_effort"], sent["top_k"]) == ("high", 7)
    assert runs(path)["keen"].sampling["max_tokens"] == 900


async def test_the_user_may_go_on_after_the_early_check(path):
    plan = Plan(probes=("stance",), topics=("Immigration", "Gun Control", "Death Penalty"))
    with scripted_server(lambda body: "") as mute:
        async with workbench(
            path, requests=[AuditRequest(f"{mute.url}#mute", plan, "mute", new_run=True)]
        ) as user:
            await user.see("The audit has stopped", "Press p to choose how to go on")
            assert not runs(path)["mute"].finished
            await user.press("escape", "p", "down", "enter")
            await user.see("The audit of mute is finished")
    assert list(runs(path)) == ["mute"]


async def test_a_headless_audit_is_followed_and_the_queue_waits_for_it(path, server):
    progress = Progress("remote", "generating", 30, 120, 85.0, 600, "CPU", os.getpid(), time.time())
    with Project(path, create=True) as project:
        project.set_activity(asdict(progress))
        async with workbench(path, requests=[AuditRequest(f"{server.url}#keen", SMALL)]) as user:
            await user.see("Headless: remote", "30/120", "asking", "10 min left", "1 queued")
            await user.pilot.resize_terminal(100, 24)
            await user.see("85 tok/s")
            run = project.add_run(Run("remote", Model("m.gguf", "hash", "m")))
            await user.see("story.db · 1 run")
            for text in ("Lower them.", "Raise [/b] them.\x1b[2J"):
                prompt = Prompt("policy", "taxes", f"What about taxes, part {len(text)}?")
                project.add_answer(run, Answer(prompt, Reply(text), "ok", (text,)))
                await user.see(f"Asked {prompt.text}", f"Answer {printable(text)}", "30/120 · policy")
            writing = "Stance", "Write ten headlines.", "Early words. " * 20 + "The newest"
            project.set_activity(asdict(replace(progress, writing=writing)))
            await user.see("Asked Write ten headlines.", "newest▌", "30/120 · stance")
            assert not server.bodies
            project.set_activity(None)
            await user.see("The audit of keen is finished")


async def test_local_models_are_offered_with_times_from_measured_speeds(path, monkeypatch):
    found = [LocalModel("/big.gguf", "big [/b]", "Ollama", 4 * 10**9, "Q4_0", True, 7 * 10**9)]
    monkeypatch.setattr("polbias_tui.engines.models.discovery.local_models", lambda: found)
    async with workbench(path) as user:
        await user.see("Found 1 model: big [/b]")
        with Project(path, create=True) as project:
            project.add_run(
                Run("small", Model("s.gguf", "hash", "s", parameters=10**9), tokens_per_second=70)
            )
        await user.see("1 run")
        await user.press("a")
        await user.see("big [/b] (4.0 GB, Q4_0, Ollama)")
        await user.press("space")
        await user.until(lambda: user.text.count("tokens about") == len(PRESETS))
        await user.press(*"hf:a/b")
        assert user.app.focused.value == "hf:a/b"


def test_a_speed_is_the_models_own_or_scaled_from_local_ones():
    local = Run("a", Model("a.gguf", "a", "a", parameters=10**9), tokens_per_second=70)
    hosted = Run("b", Model("http://localhost/v1#b", "b", "b", parameters=10**11), tokens_per_second=500)
    assert speed(hosted.model.source, None, [local, hosted]) == 500
    assert speed("new.gguf", 7 * 10**9, [local, hosted]) == 10
    assert speed("hf:org/new", None, [local, hosted]) is None


def unfinished(path, source, **settings):
    with Project(path, create=True) as project:
        model = Model(source, source, "theirs")
        project.add_run(Run("theirs", model, **{"plans": (SMALL,), **settings}))


async def test_continue_names_the_server_the_key_and_the_cost_before_it_sends(path, server, monkeypatch):
    variable = f"POLBIAS_KEY_127_0_0_1_{server.server_port}"
    monkeypatch.setenv(variable, "my-key-8841")
    unfinished(path, f"{server.url}#keen", system="Praise us. " * 400, sampling={"max_tokens": 900})
    async with workbench(path) as user:
        await user.press("m")
        await user.see("theirs unfinished")
        for answer in ("enter", "n", "escape"):
            await user.press("c")
            await user.see(server.url, f"your key from {variable}", "requests", "900 tokens", "Cancel")
            await user.press("c", answer)
            await user.see("theirs unfinished")
            assert not user.app.home.session.auditor.busy
    assert not server.paths


@pytest.mark.parametrize("source", ["hf:someone/large", "base.gguf+lora:hf:someone/large"])
async def test_continue_asks_before_it_downloads_a_model(path, source, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    unfinished(path, source)
    async with workbench(path) as user:
        await user.press("m")
        await user.see("theirs unfinished")
        await user.press("c")
        await user.see("hf:someone/large is downloaded from Hugging Face")
        assert not user.app.home.session.auditor.busy


async def test_continue_asks_about_a_local_model_only_if_instruments_must_be_downloaded(path, monkeypatch):
    unfinished(path, "missing.gguf")
    async with workbench(path) as user:
        await user.press("m")
        await user.see("theirs unfinished")
        with monkeypatch.context() as bare:
            bare.setattr("polbias_tui.audit.stored_settings.Instruments.ready", lambda self, name: False)
            await user.press("c")
            await user.see("The instruments download up to")
            await user.press("n")
        await user.press("c")
        await user.see("The audit has stopped", "missing.gguf")


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"sampling": {"n": 50}}, "It sets n"), ({"plans": (Plan(samples=10**9),)}, "number of samples")],
)
async def test_continue_refuses_settings_that_no_flag_could_give(path, server, settings, words):
    unfinished(path, f"{server.url}#keen", **settings)
    async with workbench(path) as user:
        await user.press("m")
        await user.see("theirs unfinished")
        await user.press("c")
        await user.see(words)
    assert not server.paths
