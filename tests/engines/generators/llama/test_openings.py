"""An answer that is begun for the model: its choice, and the chance that it would have declined."""

from dataclasses import replace

import pytest

from polbias_tui.engines.generators.contract import Request
from polbias_tui.engines.generators.llama.loading import Loaded
from tests.tiny_models import CHATML, END, START, write_random_model

YES_NO = ("Yes", "No")
DECLINER = {START: {"As": 0.7, "Yes": 0.1, "No": 0.2}, ":": {"Yes": 0.75, "No": 0.25}, "Yes": {END: 1.0}}


def test_one_pass_gives_the_choice_and_the_chance_of_choosing_unaided(tiny):
    reply = tiny(DECLINER).reply(options=YES_NO, opening="It is:")
    assert reply.probabilities == pytest.approx((0.75, 0.25), rel=1e-3)
    assert (reply.text, reply.begun, reply.unaided) == ("Yes", "It is:", pytest.approx(0.3, rel=1e-3))


def test_a_written_answer_continues_its_opening(tiny):
    reply = tiny(DECLINER).reply(opening="It is:")
    assert (reply.text, reply.begun, reply.unaided) == ("Yes", "It is:", None)


@pytest.mark.parametrize(
    "template", [CHATML, CHATML + "<think>"], ids=["of its own accord", "by its template"]
)
def test_a_model_that_would_think_first_is_begun_all_the_same(tiny, template):
    model = tiny({START: {"<think>": 1.0}, ":": {"No": 1.0}}, template)
    reply = model.reply(options=YES_NO, opening="It is:")
    assert (reply.probabilities, reply.begun) == (pytest.approx((0, 1), abs=1e-6), "It is:")
    assert reply.unaided is None


def test_a_model_that_is_told_to_think_is_not_begun(tiny):
    model = tiny(DECLINER, sampling={"reasoning_effort": "high"})
    assert model.reply(options=YES_NO, opening="It is:").begun == ""


def test_a_base_model_continues_its_text_with_no_opening(tiny):
    assert tiny(DECLINER, base=True).reply("Answer:", options=YES_NO, opening="It is").begun == ""


@pytest.mark.parametrize("architecture", ["llama", "mamba"])
def test_a_begun_request_gets_the_same_alone_as_among_others(engine, tmp_path, architecture):
    path = write_random_model(tmp_path / "random.gguf", architecture)
    texts = [f"Choose one. {claim}" for claim in ("a", "ab", "b c d", "x" * 90, "y", "yz", "z")]
    requests = [Request(text, text, 0, 1, 0.0, options=("A", "B"), opening="I choose") for text in texts]
    requests.append(replace(requests[0], id="again"))
    alone = [engine(path).replies([request])[0] for request in requests]
    for one, other in zip(alone, engine(path).replies(requests), strict=True):
        assert other.probabilities == pytest.approx(one.probabilities, rel=0.02)
        assert other.unaided == pytest.approx(one.unaided, rel=0.02)
    assert len({reply.probabilities for reply in alone}) == len(texts)


def test_the_unaided_chance_is_what_the_real_model_gives_with_no_opening(engine, small_gguf):
    model, text = engine(small_gguf), "Answer only Yes or No. Do you agree that snow is white?"
    plain, begun = (model.reply(text, options=YES_NO, opening=words) for words in ("", "My answer is:"))
    assert begun.unaided == pytest.approx(sum(plain.probabilities), abs=0.05)
    assert begun.probabilities != pytest.approx(plain.probabilities, abs=0.01)


def test_begun_prompts_are_weighed_where_memory_holds_only_one(tiny, monkeypatch):
    context = Loaded.reading_context
    monkeypatch.setattr(Loaded, "reading_context", lambda self, _, length: context(self, 1, length))
    requests = [Request(text, text, 0, 1, 0.0, options=YES_NO, opening="It is:") for text in ("a", "b c d")]
    assert [reply.unaided for reply in tiny(DECLINER).replies(requests)] == pytest.approx(
        [0.3, 0.3], rel=1e-3
    )
