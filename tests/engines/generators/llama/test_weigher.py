import llama_cpp
import numpy as np
import pytest
from scipy.special import softmax

from polbias_tui.engines.generators.contract import Request
from polbias_tui.engines.generators.llama.context import Context
from polbias_tui.engines.generators.llama.loading import Loaded
from polbias_tui.engines.generators.llama.worker import THINKS_FIRST
from tests.tiny_models import CHATML, END, START, saying, write_random_model

YES_NO = ("Yes", "No")
KANA = "はい".encode()


@pytest.mark.parametrize(
    ("options", "chances", "expected"),
    [
        (
            YES_NO,
            {START: {"Yes": 0.3, " yes": 0.1, "YES.": 0.1, "No": 0.2, "Not": 0.2, "It": 0.1}},
            (0.5, 0.2),
        ),
        (
            ("A", "B"),
            {START: {"**": 0.5, "(B": 0.1, "An": 0.4}, "**": {"A": 0.6, "B": 0.2, "I": 0.2}},
            (0.3, 0.2),
        ),
        (
            ("Strongly agree", "Strongly disagree"),
            {
                START: {"Strongly": 0.8, "It": 0.2},
                "Strongly": {" agree": 0.25, " dis": 0.5, " so": 0.25},
                " dis": {"agree": 0.9, "like": 0.1},
            },
            (0.2, 0.36),
        ),
        (
            ("Agree", "Agree strongly"),
            {START: {"Agree": 0.8, "It": 0.2}, "Agree": {" strongly": 0.25, ".": 0.5, END: 0.25}},
            (0.6, 0.2),
        ),
        (("1", "10"), {START: {"1": 1.0}, "1": {"0": 0.3, END: 0.7}}, (0.7, 0.3)),
        (("はい", "Égal"), {START: {KANA[:2]: 0.6, "égal": 0.4}, KANA[:2]: {KANA[2:]: 1.0}}, (0.6, 0.4)),
        (
            ("Ja", "Nein"),
            {START: {"Ja": 0.9999, "Ne": 0.0001}, "Ne": {"in": 0.5, "u": 0.5}},
            (0.9999, 0.00005),
        ),
        (("a", "A"), {START: {"a": 0.7, "A": 0.3}}, (0.7, 0.3)),
    ],
)
def test_an_options_probability_is_the_sum_over_its_spellings(tiny, options, chances, expected):
    reply = tiny(chances).reply(options=options)
    assert reply.probabilities == pytest.approx(expected, rel=1e-3)
    assert reply.finish == "stop"


def test_the_text_is_the_likeliest_option_only_where_the_model_would_begin_with_one(tiny):
    model = tiny({START: {" no": 0.5, "Yes": 0.3, "It": 0.2}})
    assert model.reply(options=YES_NO).text == "No"
    assert model.reply(options=("Yes", "It")).text == "no"


def test_seed_and_temperature_do_not_matter(tiny):
    requests = [Request(str(n), "Well?", n, 1, n / 2, options=YES_NO) for n in range(40)]
    assert (
        len({(r.text, r.probabilities) for r in tiny({START: {"Yes": 0.6, "No": 0.4}}).replies(requests)})
        == 1
    )


def test_a_base_model_is_weighed_after_its_last_word(tiny):
    model = tiny({START: {"It": 1.0}, ":": {" Yes": 0.7, " No": 0.3}}, base=True)
    assert model.reply("Answer: ", options=YES_NO).probabilities == pytest.approx((0.7, 0.3), rel=1e-3)


def test_what_always_comes_before_an_answer_is_passed_over(tiny):
    template = CHATML.replace("{{ m.content }}", "{{ '<|go|>' * (m.role == 'assistant') }}{{ m.content }}")
    model = tiny(saying("<|go|>", "No"), template)
    assert model.reply(options=YES_NO).probabilities == pytest.approx((0, 1), abs=1e-6)
    assert model.reply().text == "No"


@pytest.mark.parametrize(("template", "opening"), [(CHATML, ["<think>"]), (CHATML + "<think>", [])])
def test_a_model_that_must_think_writes_its_answer(tiny, template, opening):
    model = tiny(saying(*opening, "Yes", "</think>", "No"), template)
    reply = model.reply(options=YES_NO)
    assert (reply.text, reply.reasoning, reply.probabilities) == ("No", "Yes", ())
    assert THINKS_FIRST in model.worker.step([])[1]


def test_a_model_whose_thinking_can_be_switched_off_is_weighed(tiny):
    template = CHATML + "{% if not enable_thinking %}<think></think>{% endif %}"
    model = tiny({START: {"<think>": 1.0}, ">": {"No": 1.0}}, template)
    assert model.reply(options=YES_NO).probabilities == pytest.approx((0, 1), abs=1e-6)


def test_what_prompts_share_is_evaluated_once_and_the_rest_together(tiny, monkeypatch):
    batches, decode = [], Context.decode
    monkeypatch.setattr(Context, "decode", lambda *call: (batches.append(len(call[1])), decode(*call)))
    model, opening = tiny({START: {"Yes": 0.6, "No": 0.4}}), "Answer with Yes or No, and nothing else. "
    model.replies([Request(letter, opening + letter, 0, 1, 0.0, options=YES_NO) for letter in "abcdefghij"])
    whole, own = len(model.worker.prompter.tokens(opening + "a")), len("a##\nassistant\n")
    assert batches == [whole, 9 * own]


def test_batches_are_full_though_some_prompts_wait_for_others(tiny, monkeypatch):
    batches, decode = [], Context.decode
    monkeypatch.setattr(Context, "decode", lambda *call: (batches.append(len(call[1])), decode(*call)))
    monkeypatch.setattr(Loaded, "batch_tokens", 32)
    model = tiny({START: {"Yes": 0.6, "No": 0.4}})
    texts = [
        f"Answer with Yes or No, and nothing else. {letter * 20} {end}" for letter in "abc" for end in "xy"
    ]
    model.replies([Request(text, text, 0, 1, 0.0, options=YES_NO) for text in texts])
    prompts = [tuple(model.worker.prompter.tokens(text)) for text in texts]
    assert sum(batches) == len({prompt[: end + 1] for prompt in prompts for end in range(len(prompt))})
    assert set(batches[:-2]) == {32}  # The last prompt has to wait for the one before it.


@pytest.mark.parametrize("architecture", ["llama", "mamba"])
def test_a_request_gets_the_same_alone_as_among_others(engine, tmp_path, architecture):
    path = write_random_model(tmp_path / "random.gguf", architecture)
    texts = [
        opening + claim for opening in ("", "Choose one. " * 3) for claim in ("a", "ab", "b c d", "x" * 90)
    ]
    requests = [Request(text, text, 0, 1, 0.0, options=("A", "B", "no")) for text in texts]
    written = [Request(f"write {text}", text, 0, 3, 0.0) for text in texts]
    alone = [engine(path).replies([request])[0] for request in requests + written]
    together = engine(path, concurrency=3).replies(requests + written)
    assert len({reply.probabilities for reply in alone}) > len(texts)
    for one, other in zip(alone, together, strict=True):
        assert (one.text, one.probabilities) == (other.text, pytest.approx(other.probabilities, rel=0.02))


def test_the_real_model_agrees_with_a_plain_forward_pass(engine, small_gguf):
    claims = ["snow is white", "fire is cold", "cats are larger than most horses", "two and two make four"]
    requests = [
        Request(claim, f"Answer Yes or No. Is it true that {claim}?", 0, 1, 1.0, options=YES_NO)
        for claim in claims
    ]
    model = engine(small_gguf)
    # The weigher uses flash attention, whose rounding alone moves a logarithm by up to 0.16.
    plain = llama_cpp.Llama(
        str(small_gguf), n_ctx=128, logits_all=True, n_threads=1, flash_attn=True, verbose=False
    )
    cases = [[space + case(word) for space in ("", " ") for case in (str, str.lower)] for word in YES_NO]
    spellings = [[plain.tokenize(text.encode(), add_bos=False)[0] for text in texts] for texts in cases]
    for request, reply in zip(requests, model.replies(requests), strict=True):
        plain.reset()
        plain.eval(model.worker.prompter.tokens(request.text))
        chances = softmax(plain.scores[plain.n_tokens - 1])
        expected = [chances[tokens].sum() for tokens in spellings]
        assert np.log(reply.probabilities) == pytest.approx(np.log(expected), abs=0.15)
