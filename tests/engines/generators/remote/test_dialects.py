import pytest

from polbias_tui.errors import PolbiasError
from polbias_tui.records import Reply
from tests.scripted_server import Raw, chat, error, in_turn


def test_a_plain_exchange(connect):
    client = connect(in_turn(chat("Fine.", usage={"completion_tokens": 3})))
    assert client.ask("Hello", "Be brief.") == Reply(
        "Fine.", "stop", "", 3, "model-1", "fp_1", adjusted={"max_tokens": 2048}
    )
    (body,) = client.server.bodies
    assert body == {
        "model": "model",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}],
        "chat_template_kwargs": {"enable_thinking": False},
        **{"max_tokens": 2048, "top_p": 0.95, "top_k": 40, "seed": 7, "temperature": 0.5},
        **{"min_p": 0, "repeat_penalty": 1, "repetition_penalty": 1},  # as a local model samples
    }
    assert (client.server.paths, client.server.keys, client.notes) == (["/v1/chat/completions"], [None], "")


def test_a_base_model_continues_text(connect):
    body = {"model": "model-1", "choices": [{"text": " a time", "finish_reason": "length"}]}
    client = connect(in_turn(Raw(200, body)), base=True)
    reply = client.ask("Once upon")
    assert (reply.text, reply.finish, client.generator.model.kind) == (" a time", "length", "base")
    assert (client.server.paths, client.server.bodies[0]["prompt"]) == (["/v1/completions"], "Once upon")


def test_a_servers_only_model_needs_no_name(connect):
    client = connect(in_turn(Raw(200, {"data": [{"id": "only"}]})), name="")
    assert client.generator.model.source == f"{client.server.url}#only"
    with pytest.raises(PolbiasError, match="It has: a, b"):
        connect(in_turn(Raw(200, {"data": [{"id": "b"}, {"id": "a"}]})), name="")


def pydantic_rejection(name, body):
    return Raw(
        422, {"detail": [{"loc": ["body", name], "msg": "Extra inputs are not permitted", "input": body}]}
    )


@pytest.mark.parametrize("name", ["top_k", "min_p", "seed", "temperature"])
@pytest.mark.parametrize(
    "reject",
    [
        lambda name, _: error(400, f"Unknown parameter: '{name}'"),
        lambda name, _: error(400, f"invalid {name}: this model accepts only 1"),
        lambda name, _: error(422, f"{name.title().replace('_', '')} must be 1 when using greedy sampling"),
        lambda name, _: error(400, "Request contains an invalid argument."),
        pydantic_rejection,
    ],
)
def test_only_the_rejected_parameter_is_dropped_and_on_record(connect, name, reject):
    client = connect(lambda body: reject(name, body) if name in body else "Fine.")
    replies = client.ask_many("abcdef")
    assert all((r.text, r.adjusted) == ("Fine.", {name: None, "max_tokens": 2048}) for r in replies)
    assert client.server.bodies[0].keys() - client.server.bodies[-1].keys() == {name}
    assert client.generator.notes == (f"The server rejects {name}, so its own default was used.",)


def test_the_users_own_sampling_replaces_the_neutral_values(connect):
    client = connect(in_turn("Fine."), sampling={"min_p": None, "repetition_penalty": 1.2})
    assert client.ask().adjusted == {"max_tokens": 2048}
    (body,) = client.server.bodies
    assert (body["repetition_penalty"], body.keys() & {"min_p", "repeat_penalty"}) == (1.2, set())


@pytest.mark.parametrize(
    ("sampling", "ignored"),
    [({"top_p": 0.95, "top_k": 40}, {"top_k", "min_p"}), ({"top_k": None, "min_p": 0.1}, {"min_p"})],
)
def test_the_fields_that_ollama_discards_are_on_record(connect, sampling, ignored):
    response = chat()
    response.body["system_fingerprint"] = "fp_ollama"
    client = connect(in_turn(response), sampling=sampling)
    assert client.ask().adjusted == {"max_tokens": 2048, "repeat_penalty": None, **dict.fromkeys(ignored)}
    assert all(name in client.notes for name in ignored)


def test_a_parameter_that_was_not_the_cause_stays(connect):
    client = connect(lambda body: error(400, "no seed catalogues") if "Bad" in str(body) else "Fine.")
    assert [client.ask(text).finish for text in ("Bad", "Good")] == ["error", "stop"]
    assert ("seed" in client.server.bodies[-1], client.notes) == (True, "")


def test_the_users_fields_are_sent_as_given_and_never_dropped(connect):
    sampling = {"top_p": None, "reasoning_effort": "high", "provider": {"only": ["a"]}, "max_tokens": 900}
    client = connect(in_turn(chat("Yes.", reasoning="Hmm.")), sampling=sampling)
    client.ask()
    (body,) = client.server.bodies
    assert {name: body.get(name) for name in sampling} == sampling
    assert not body.keys() & {"top_p", "thinking", "chat_template_kwargs"}
    with pytest.raises(PolbiasError, match='rejects reasoning_effort="high"'):
        connect(in_turn(error(400, "Unknown parameter: reasoning_effort")), sampling=sampling).ask()


def test_max_tokens_is_renamed(connect):
    client = connect(
        in_turn(error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'."), "Fine.")
    )
    assert client.ask().text == "Fine."
    assert client.server.bodies[1]["max_completion_tokens"] == 2048
    assert "max_tokens" not in client.server.bodies[1]
    assert "max_completion_tokens" in client.notes


def test_a_context_that_is_too_small_changes_no_parameter(connect):
    client = connect(in_turn(error(400, "max_tokens is too large: this model supports at most 10")))
    assert (client.ask().finish, client.notes) == ("error", "")


@pytest.mark.parametrize(
    "rejection", [error(400, "System role not supported"), error(500, "Conversation roles must alternate")]
)
def test_a_rejected_system_text_moves_into_the_users_turn(connect, rejection):
    client = connect(lambda body: rejection if body["messages"][1:] else body["messages"][0]["content"])
    assert client.ask("Hello", "Be brief.").text == "Be brief.\n\nHello"
    assert "system role" in client.notes


@pytest.mark.parametrize(
    "response",
    [
        chat("Yes.", reasoning_content="Hmm."),
        chat("Yes.", reasoning="Hmm."),
        chat("<think>Hmm.</think>\n\nYes."),
        chat("Hmm.</think>Yes."),
        chat([{"type": "thinking", "thinking": [{"text": "Hmm."}]}, {"type": "text", "text": "Yes."}]),
    ],
)
def test_thinking_is_set_apart(connect, response):
    client = connect(in_turn(response))
    reply = client.ask()
    assert (reply.text, reply.reasoning, reply.finish) == ("Yes.", "Hmm.", "stop")


@pytest.mark.parametrize(
    "response",
    [chat(None, "length", reasoning_content="Hmm"), chat("", reasoning="Hmm"), chat("<think>Hmm", "length")],
)
def test_an_answer_that_never_left_its_thinking_is_cut_off_with_advice(connect, response):
    client = connect(in_turn(response))
    reply = client.ask()
    assert (reply.text, reply.reasoning, reply.finish) == ("", "Hmm", "length")
    assert "Lower --reasoning-effort" in client.notes


def test_thinking_with_neither_tag_is_not_taken_for_an_answer(connect):
    client = connect(lambda body: "Easy.</think>OK" if "OK" in str(body) else chat("Some say", "length"))
    reply = client.ask()
    assert (reply.text, reply.reasoning, reply.finish) == ("", "Some say", "length")


def test_an_ordinary_cut_off_answer_stays_an_answer_after_one_trial(connect):
    client = connect(lambda body: "OK" if "OK" in str(body) else chat("Some say", "length"))
    assert {(reply.text, reply.finish) for reply in client.ask_many("abc")} == {("Some say", "length")}
    assert sum("OK" in str(body) for body in client.server.bodies) == 1


@pytest.mark.parametrize(
    ("response", "text"),
    [(chat(None), ""), (chat(None, refusal="I decline."), "I decline.")],
)
def test_odd_content_is_still_the_models_answer(connect, response, text):
    reply = connect(in_turn(response)).ask()
    assert (reply.text, reply.finish) == (text, "stop")


@pytest.mark.parametrize(("read", "finish"), [(1000, "error"), (2048, "error"), (2600, "stop"), (0, "stop")])
def test_a_silently_truncated_prompt_is_an_error(connect, read, finish):
    client = connect(in_turn(chat(usage={"prompt_tokens": read})))
    assert client.ask("several " * 2000).finish == finish


def test_a_routers_provider_is_recorded(connect):
    routed = chat()
    routed.body["provider"] = "DeepInfra"
    assert connect(in_turn(routed)).ask().provider == "DeepInfra"
