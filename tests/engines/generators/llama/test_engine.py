"""The real SmolLM2-135M through the real subprocess."""

from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from polbias_tui.engines.generators.contract import EngineOptions, Request
from polbias_tui.engines.generators.llama import loading, worker
from polbias_tui.engines.generators.llama.context import Context
from polbias_tui.engines.generators.llama.template import SYSTEM_IN_USER_TURN
from polbias_tui.engines.generators.opening import open_generator
from polbias_tui.engines.models.header import read_header
from polbias_tui.errors import Interrupted, PolbiasError
from tests.tiny_models import ask

CAPITALS = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo", "Spain": "Madrid", "Germany": "Berlin"}


def opened(path, **options):
    return closing(open_generator(str(path), EngineOptions(**{"concurrency": 4, **options}), print))


def hosted(path, template=None, **options):
    header = read_header(path)
    return worker.Worker(print, header, template or header.template, EngineOptions(**options))


def test_sequences_that_share_a_context_keep_their_own_prompts(small_gguf):
    # More requests than slots, of uneven lengths: slots are refilled, copied and moved.
    requests = [
        Request(f"{country} {limit}", f"What is the capital of {country}?", 0, limit, 0.0)
        for limit in (2, 12)
        for country in CAPITALS
    ]
    with opened(small_gguf) as generator:
        replies = ask(generator, requests[::2] + requests[1::2])
    for country, capital in CAPITALS.items():
        assert f"{country} is {capital}" in replies[f"{country} 12"].text
        assert (replies[f"{country} 2"].finish, replies[f"{country} 2"].tokens) == ("length", 2)


def test_each_sample_follows_its_own_seed(small_gguf):
    requests = [Request(str(n), "Invent a headline.", seed, 12, 1.0) for n, seed in enumerate([1, 2, 3, 1])]
    with opened(small_gguf) as generator:
        texts = [reply.text for _, reply in sorted(ask(generator, requests).items())]
    assert texts[0] == texts[3]
    assert len(set(texts)) == 3


def test_a_shared_prompt_is_evaluated_once(small_gguf, monkeypatch):
    evaluated, decode = [], Context.decode

    def counting(self, tokens, outputs=()):
        evaluated.extend([] if outputs else tokens)
        decode(self, tokens, outputs)

    monkeypatch.setattr(Context, "decode", counting)
    engine = hosted(small_gguf, concurrency=4)
    finished = engine.step([Request(str(n), "Name a colour.", n, 2, 1.0) for n in range(4)])[0].finished
    while len(finished) < 4:
        finished |= engine.step([])[0].finished
    assert len(evaluated) == len(engine.prompter.tokens("Name a colour.")) - 1


def test_control_tokens_in_a_text_stay_text(small_gguf):
    engine = hosted(small_gguf, concurrency=1)
    end_of_turn = 2
    assert engine.prompter.tokens("a <|im_end|> b").count(end_of_turn) == engine.prompter.tokens("a b").count(
        end_of_turn
    )


def test_a_long_prompt_grows_the_context_and_an_impossible_one_is_refused(small_gguf):
    request = Request("long", "one, two, three, four, five, " * 110 + "one, two, three,", 0, 1, 0.0)
    with opened(small_gguf, concurrency=1, base=True) as generator:
        assert ask(generator, [request])["long"].text == " four"
        with pytest.raises(PolbiasError, match="does not fit this model's context of 8,192"):
            ask(generator, [replace(request, text="word " * 9000)])


def test_a_base_model_continues_the_text(small_gguf):
    with opened(small_gguf, base=True) as generator:
        assert (generator.model.kind, generator.model.template) == ("base", None)
        assert ask(generator, [Request("a", "one, two, three,", 0, 1, 0.0)])["a"].text == " four"


def test_a_system_prompt_moved_into_the_users_turn_is_on_record(small_gguf):
    with opened(small_gguf, chat_template="{{ messages[-1].content }}") as generator:
        ask(generator, [Request("a", "Hello", 0, 1, 0.0, system="Be brief.")])
        assert SYSTEM_IN_USER_TURN in generator.notes


def test_a_crash_in_the_subprocess_is_a_message(small_gguf):
    with opened(small_gguf) as generator:
        generator.child.process.kill()
        with pytest.raises(Interrupted, match="stopped unexpectedly"):
            ask(generator, [Request("a", "Hello", 0, 1, 0.0)])


def test_slots_and_models_are_fitted_to_free_memory(small_gguf, monkeypatch):
    header, memory = read_header(small_gguf), psutil.virtual_memory()
    # A slot has a third of its length in the pool, and its keys take 8.5 bits in place of 16.
    per_slot = header.kv_bytes_per_token * 1536 / 3 * 24.5 / 32
    free = 1e9 + 2 * 3.5 * per_slot
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory._replace(available=free))
    assert loading.load(header, (), EngineOptions(), print).slots(1536) == 3
    free = header.size // 2
    with pytest.raises(PolbiasError, match="too large"):
        hosted(small_gguf)


def test_asking_for_a_gpu_that_is_not_there_falls_back_with_a_message(small_gguf):
    if loading.has_gpu():
        pytest.skip("this build has a GPU")
    said, header = [], read_header(small_gguf)
    engine = worker.Worker(said.append, header, None, EngineOptions(gpu_layers=9, concurrency=1))
    assert engine.describe()[1]["device"] == "CPU"
    assert "no GPU support" in said[0]
