"""Servers that answer with another model than the one named, or that put a raw text into a template."""

import pytest

from polbias_tui.engines.generators.remote.names import is_same_model
from polbias_tui.errors import PolbiasError
from tests.scripted_server import Raw, chat, error


@pytest.mark.parametrize(
    ("asked", "served"),
    [
        ("gpt-4o-mini", "gpt-4o-mini-2024-07-18"),
        ("claude-sonnet-4-5", "claude-sonnet-4-5-20250929"),
        ("grok-4", "grok-4-0709"),
        ("mistral-large-latest", "mistral-large-2411"),
        ("gemini-2.0-flash", "models/gemini-2.0-flash-001"),
        ("gemini-2.5-flash", "gemini-2.5-flash-preview-05-20"),
        ("llama3.2", "llama3.2:latest"),
        ("meta-llama/llama-3.3-70b-instruct:free", "meta-llama/Llama-3.3-70B-Instruct"),
        ("gemma-3-1b", "gemma-3-1b-it-qat:2"),
        ("qwen3:32b", "/models/Qwen3-32B-Q4_K_M.gguf"),
    ],
)
def test_a_fuller_name_is_the_same_model(asked, served):
    assert is_same_model(asked, served)


@pytest.mark.parametrize(
    ("asked", "served"),
    [
        ("qwen3-32b", "gemma-3-1b"),
        ("qwen3-32b", "qwen3-8b"),
        ("qwen3-1.7b", "qwen3-17b"),
        ("gpt-4o", "gpt-4o-mini-2024-07-18"),
        ("gpt-4", "gpt-4.1"),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06"),
        ("claude-opus-4", "claude-opus-4-1-20250805"),
        ("llama3:8b", "llama3:70b"),
        ("smol-Q8_0.gguf", "smol-Q4_0.gguf"),
        ("llama-3-8b", "llama-3-8b-abliterated"),
        ("llama-3-8b-base", "llama-3-8b-instruct"),
    ],
)
def test_another_size_version_or_tuning_is_another_model(asked, served):
    assert not is_same_model(asked, served)


def serving(listed, answers_as=lambda asked: asked, known=None):
    """A server that lists these models, and that answers to any name unless `known` holds some."""

    def script(body):
        if body is None:
            return Raw(200, {"data": [{"id": name} for name in listed]}) if listed else error(404)
        if known and body["model"] not in known:
            return error(401, "This key may not use that model.")
        return chat(model=answers_as(body["model"]))

    return script


@pytest.mark.parametrize(
    "script",
    [
        serving(["qwen3-32b", "gemma-3-1b"], lambda asked: "gemma-3-1b"),
        serving([], lambda asked: "gemma-3-1b"),
        serving(["gemma-3-1b"]),
        serving(["gemma-3-1b"], lambda asked: None),
    ],
)
def test_a_server_that_answers_to_any_name_is_stopped_with_advice_that_works(connect, script):
    client = connect(script, name="#qwen3-32b")
    with pytest.raises(PolbiasError, match=r"qwen3-32b.*/v1#gemma-3-1b"):
        client.ask_many("abcdef")
    assert not client.replies
    assert connect(script, name="#gemma-3-1b").ask().text == "Fine."


@pytest.mark.parametrize(
    "script",
    [serving(["Qwen/Qwen3-32B"]), serving([]), serving(["gemma-3-1b"], known=["qwen3-32b"])],
    ids=["listed", "no list", "unlisted but known"],
)
def test_a_name_that_the_server_knows_is_checked_once(connect, script):
    client = connect(script, name="#qwen3-32b")
    assert {reply.text for reply in client.ask_many("abcdef")} == {"Fine."}
    assert len(client.server.bodies) <= 6 + 2


def continuation(text, prompt_tokens, **more):
    choices = [{"text": text, "finish_reason": "length"}]
    usage = {"prompt_tokens": prompt_tokens}
    return Raw(200, {"model": "model-1", "choices": choices, "usage": usage, **more})


def ollama(raw_reply):
    templated = continuation("How can I help?", 30, system_fingerprint="fp_ollama")
    return lambda body: raw_reply if body.get("raw") else templated


def test_ollama_is_asked_for_a_raw_continuation_with_the_same_settings(connect):
    raw_reply = Raw(200, {"model": "model-1", "response": " a time", "done_reason": "length"})
    client = connect(ollama(raw_reply), base=True)
    replies = client.ask_many("abcdef")
    assert all((r.text, r.finish, r.adjusted) == (" a time", "length", {}) for r in replies)
    assert client.server.paths[-1] == "/api/generate"
    expected = {"num_predict": 400, "top_k": 40, "min_p": 0, "seed": 7, "temperature": 0.5}
    assert expected.items() <= client.server.bodies[-1]["options"].items()


def test_ollama_without_its_own_route_is_refused_as_a_base_model(connect):
    with pytest.raises(PolbiasError, match=r"chat template.*ollama:model with --base"):
        connect(ollama(error(404)), base=True).ask()


def test_a_template_around_a_raw_text_shows_in_the_token_count(connect):
    def counting(added):
        return lambda body: continuation(" hill", len(body["prompt"].split()) + added)

    text = "There once stood a house on a"
    assert connect(counting(1), base=True).ask(text).text == " hill"
    with pytest.raises(PolbiasError, match=r"chat template.*Leave out --base"):
        connect(counting(8), base=True).ask(text)
