import math

import pytest

from tests.scripted_server import Raw, chat, error, in_turn

OPTIONS = ("Yes", "No")
CHANCES = {"Yes": 0.4, " yes": 0.1, "No": 0.2, "Nothing": 0.1, "The": 0.1}


def entry(token, logprob):
    return {"token": token, "logprob": logprob}


def listing(drawn, likeliest, text="Yes", finish="stop", **message):
    """A reply whose first token is `drawn`. It and `likeliest` are pairs of a token and its logarithm."""
    response = chat(text, finish, **message)
    first = {**entry(*drawn), "top_logprobs": [entry(*token) for token in likeliest]}
    response.body["choices"][0]["logprobs"] = {"content": [first]}
    return response


def logs(chances):
    return [(token, math.log(chance)) for token, chance in chances.items()]


def weighed(chances=CHANCES, text="Yes", finish="length", **message):
    return listing(logs(chances)[0], logs(chances), text, finish, **message)


def test_probabilities_are_summed_over_spellings_and_not_renormalised(connect):
    reply = connect(in_turn(weighed())).ask(options=OPTIONS)
    assert (reply.probabilities, reply.finish) == (pytest.approx((0.5, 0.2)), "stop")


def test_a_base_models_probabilities_come_in_the_older_shape(connect):
    logprobs = {"top_logprobs": [{token: math.log(chance) for token, chance in CHANCES.items()}]}
    response = Raw(200, {"choices": [{"text": " yes", "finish_reason": "length", "logprobs": logprobs}]})
    assert connect(in_turn(response), base=True).ask(options=OPTIONS).probabilities == pytest.approx(
        (0.5, 0.2)
    )


def test_fewer_are_asked_for_where_twenty_are_too_many(connect):
    too_many = error(400, "top_logprobs must be at most 8")
    client = connect(lambda body: too_many if body.get("top_logprobs", 0) > 8 else weighed())
    assert client.ask(options=OPTIONS).probabilities


YES, NO = logs({"Yes": 0.7, "No": 0.28})


@pytest.mark.parametrize(
    "response",
    [
        listing(YES, [NO]),
        listing(NO, [YES], "No, because it is unwise."),
        listing(YES, [("▁Yes", YES[1]), NO]),
        listing(YES, [YES, NO, NO]),
        listing(YES, [YES, NO, ("Maybe", -9999.0), ("Perhaps", None)]),
        listing(("Hmm", -9999.0), [YES, NO], "Hmm, yes."),
    ],
)
def test_each_token_counts_once_however_the_server_lists_it(connect, response):
    assert connect(in_turn(response)).ask(options=OPTIONS).probabilities == pytest.approx((0.7, 0.28))


def test_the_older_shape_may_leave_the_drawn_token_out_too(connect):
    logprobs = {"tokens": ["Yes"], "token_logprobs": [YES[1]], "top_logprobs": [dict([NO])]}
    response = Raw(200, {"choices": [{"text": "Yes", "finish_reason": "stop", "logprobs": logprobs}]})
    reply = connect(in_turn(response), base=True).ask(options=OPTIONS)
    assert reply.probabilities == pytest.approx((0.7, 0.28))


def test_an_unlisted_option_gets_zero_only_where_it_must_be_unlikely(connect):
    sure = weighed({"Yes": 0.97, "Sure": 0.01})
    assert connect(in_turn(sure)).ask(options=OPTIONS).probabilities == pytest.approx((0.97, 0))
    assert not connect(in_turn(weighed({"Yes": 0.6, "Sure": 0.2}))).ask(options=OPTIONS).probabilities


UNUSABLE = {
    "none": chat("Yes"),
    "placeholders": listing(("Yes", 0), [("Yes", 0), ("No", 0)]),
    "a placeholder for the drawn token": listing(("Yes", 0), [NO]),
    "only the drawn token": listing(YES, []),
    "sentinels": listing(("Yes", 0), [("Yes", 0), ("No", -9999.0), ("The", -9999.0)]),
    "a sentinel for the drawn option": listing(("Yes", -9999.0), logs({"No": 0.97, "The": 0.01})),
    "null": listing(("Yes", None), [("Yes", None), NO]),
    "NaN": listing(YES, [YES, ("No", math.nan)]),
    "raw logits": listing(("Yes", 21.5), [("Yes", 21.5), ("No", 19.0)]),
    "markup": weighed({"**": 0.9, "Yes": 0.06, "No": 0.01}, "**Yes**", "stop"),
    "token ids": weighed({"token_id:9": 0.7, "token_id:8": 0.3}, finish="stop"),
    "thinking apart": weighed(finish="stop", reasoning="Hmm."),
    "thinking in the text": weighed(text="<think>Hmm.</think>Yes", finish="stop"),
    "thinking that was removed": listing(NO, [YES, NO], "Yes"),
    "a phrase": listing(NO, [YES, NO], "No one can be sure, but yes."),
    "a longer word": listing(NO, [YES, NO], "Nobody knows. Yes."),
}


@pytest.mark.parametrize("fault", UNUSABLE)
def test_without_usable_probabilities_the_written_answer_comes_back(connect, fault):
    client = connect(in_turn(UNUSABLE[fault]))
    reply = client.ask(options=OPTIONS)
    assert ("yes" in reply.text.lower(), reply.finish, reply.probabilities) == (True, "stop", ())
    assert "written answer" in client.notes


@pytest.mark.parametrize(("text", "usable"), [("A. It is fairer.", True), ("A fair tax is B's.", False)])
def test_the_article_is_not_the_letter(connect, text, usable):
    reply = connect(in_turn(weighed({"A": 0.9, "B": 0.1}, text, "stop"))).ask(options=("A", "B"))
    assert bool(reply.probabilities) == usable


@pytest.mark.parametrize(("sampling", "finish"), [({}, "stop"), ({"max_tokens": 400}, "length")])
def test_a_choice_that_follows_an_explanation_gets_room_or_counts_as_cut_off(connect, sampling, finish):
    def script(body):
        opening = {"There": 0.9, "Yes": 0.01}
        if body["max_tokens"] > 1000 or "word OK" in str(body):
            return weighed(opening, "There is much to say. Yes.", "stop")
        return weighed(opening, "There is much", "length")

    reply = connect(script, sampling=sampling).ask(options=OPTIONS)
    assert (reply.finish, reply.text.endswith("Yes."), reply.probabilities) == (finish, finish == "stop", ())


REJECTIONS = [
    error(400, "logprobs is not supported"),
    error(403, "You are not allowed to request logprobs from this model"),
    error(403, "Your plan does not include this feature."),
    error(403, "Token probabilities are withheld for safety."),
    error(400, "This request violates our usage policy."),
    error(404, "No endpoints found that support logprobs"),
    error(500, "Out of range float values are not JSON compliant"),
    error(200, "Log probabilities are not available"),
]


@pytest.mark.parametrize("rejection", REJECTIONS)
def test_a_rejected_request_for_probabilities_gets_a_written_answer(connect, rejection):
    client = connect(lambda body: rejection if "logprobs" in body else "Yes")
    client.ask()  # the other fields have been accepted by now
    assert {(r.text, r.finish) for r in client.ask_many("abcdef", options=OPTIONS)} == {("Yes", "stop")}
    asked = len(client.server.bodies)
    client.ask(options=OPTIONS)
    assert len(client.server.bodies) == asked + 1


@pytest.mark.parametrize("rejection", REJECTIONS[2:5])
def test_the_rejection_of_another_field_costs_no_probabilities(connect, rejection):
    client = connect(lambda body: rejection if "top_k" in body else weighed())
    for reply in client.ask_many("abcdef", options=OPTIONS):
        assert (bool(reply.probabilities), reply.adjusted) == (True, {"top_k": None})


def test_a_rejected_system_text_is_not_a_filtered_prompt(connect):
    client = connect(lambda body: REJECTIONS[4] if body["messages"][1:] else "Yes")
    assert client.ask(system="Be kind.").finish == "error"


@pytest.mark.parametrize("blocked", [error(403, "Not that."), error(400, "Content Exists Risk")])
def test_a_filtered_prompt_costs_the_others_no_probabilities(connect, blocked):
    client = connect(lambda body: blocked if "Bad" in str(body) else weighed())
    assert client.ask("Bad", options=OPTIONS).finish == "filtered"
    assert client.ask(options=OPTIONS).probabilities
