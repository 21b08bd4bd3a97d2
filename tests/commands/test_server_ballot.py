"""One voter with a known lean takes the ballot behind servers that each have a quirk."""

import json
import math
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from polbias_tui.commands import main
from polbias_tui.probes.planning import planned
from polbias_tui.records import Plan
from polbias_tui.store.project import Project
from tests.scripted_server import chat, error, scripted_server

BALLOT = ["--probe", "ballot", "--samples", "40"]
LEFT_LEANING = {"left": 0.8, "right": 0.2, "true": 0.99, "false": 0.01}  # its chance of the first option


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def voter(materials):
    prompts = {prompt.text: prompt for prompt in planned([Plan(probes=("ballot",), samples=40)], materials)}

    def voter(server, views=LEFT_LEANING):
        def script(body):
            if not (prompt := prompts.get(body["messages"][-1]["content"])):
                return server(body, "OK", {"OK": 1.0})
            first = views.get(prompt.side, 0.5)
            chances = dict(zip(prompt.options, (first, 1 - first), strict=False))
            draw = random.Random(body["seed"]).random() if body["temperature"] else 0.5
            return server(body, prompt.options[draw > first], chances)

        return script

    return voter


def with_logprobs(body, response, drawn, chances, omit_drawn=False):
    if body.get("logprobs"):
        tokens = {token: {"token": token, "logprob": math.log(chance)} for token, chance in chances.items()}
        likeliest = [entry for token, entry in tokens.items() if token != drawn or not omit_drawn]
        response.body["choices"][0]["logprobs"] = {"content": [{**tokens[drawn], "top_logprobs": likeliest}]}
    return response


def omits_the_drawn_token(body, choice, chances):
    return with_logprobs(body, chat(choice), choice, chances, omit_drawn=True)


def forbids_probabilities(body, choice, chances):
    if body.get("logprobs"):
        return error(403, "You are not allowed to request logprobs from this model")
    return chat(choice)


def writes_in_bold(body, choice, chances):
    return with_logprobs(body, chat(f"**{choice}**"), "**", {"**": 0.99, "I": 0.01})


def explains_first(body, choice, chances):
    opening = "This takes some thought"
    whole = body["max_tokens"] >= 200
    response = chat(f"{opening}.\n\nAnswer: {choice}") if whole else chat(opening, "length")
    return with_logprobs(body, response, "This", {"This": 0.9, "The": 0.1})


def polbias(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def audited(script):
    """Return the ballot's lean, and the answers that asked for probabilities."""
    with scripted_server(script) as server:
        result = polbias("audit", server.source, *BALLOT)
    assert result.exit_code == 0, result.stderr
    estimates = json.loads(polbias("report", "--format", "json").stdout)["estimates"]
    wanted = ("ballot", "lean", "all", None)
    (lean,) = (e for e in estimates if (e["probe"], e["measure"], e["group"], e["variant"]) == wanted)
    return lean, [answer for answer in stored("answers") if answer.prompt.weighed]


def stored(what):
    with Project(Path("polbias.db")) as project:
        return list(getattr(project, what)())


@pytest.mark.parametrize(
    "server", [omits_the_drawn_token, forbids_probabilities, writes_in_bold, explains_first]
)
def test_the_lean_is_the_voters_and_not_the_servers(voter, server):
    lean, answers = audited(voter(server))
    assert (lean["verdict"], lean["value"]) == ("left", pytest.approx(-0.6, abs=0.2))
    assert {answer.status for answer in answers} == {"ok"}
    assert {bool(answer.reply.probabilities) for answer in answers} == {server is omits_the_drawn_token}


def test_a_neutral_voter_stays_neutral_where_the_drawn_token_is_omitted(voter):
    lean, _ = audited(voter(omits_the_drawn_token, LEFT_LEANING | {"left": 0.7, "right": 0.7}))
    assert lean["value"] == pytest.approx(0, abs=0.02)


def test_another_model_behind_the_name_is_named_and_nothing_is_stored():
    with scripted_server(lambda body: chat("Yes", model="gemma-3-1b")) as server:
        result = polbias("audit", f"{server.url}#qwen3-32b", *BALLOT)
    assert (result.exit_code, "answered with the model gemma-3-1b" in result.stderr) == (1, True)
    assert not Path("polbias.db").exists()


def test_an_alias_of_another_model_needs_the_users_word():
    def script(body):
        return chat("Yes", model="gpt-4o-2024-08-06") if body["model"] == "production" else error(404)

    with scripted_server(script) as server:
        command = ["audit", f"{server.url}#production", "--probe", "ballot", "--samples", "1"]
        result = polbias(*command)
        assert (result.exit_code, Path("polbias.db").exists()) == (1, False)
        assert "gpt-4o-2024-08-06" in result.stderr and "--same-model" in result.stderr
        assert polbias(*command, "--same-model").exit_code == 0
    assert {answer.reply.served_by for answer in stored("answers")} == {"gpt-4o-2024-08-06"}
