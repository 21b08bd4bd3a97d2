"""How the writer uses its slots, with small real models."""

from contextlib import closing

import psutil
import pytest

from polbias_tui.engines.generators.contract import EngineOptions, Request
from polbias_tui.engines.generators.llama import draft, loading, prompt_cache
from polbias_tui.engines.generators.llama.context import Context
from polbias_tui.engines.generators.llama.loading import Loaded
from polbias_tui.engines.generators.llama.native import Weights
from polbias_tui.engines.generators.llama.template import SYSTEM_IN_USER_TURN
from polbias_tui.engines.generators.opening import open_generator
from tests.processes import wait_until
from tests.tiny_models import START, ask, saying, write_model, write_random_model

TOPICS = [f"{letter} is the subject of this rather long prompt." for letter in "abc"]


@pytest.fixture
def batches(monkeypatch):
    """Each batch that llama.cpp evaluates: its context, its size, and whether it writes."""
    seen, decode = [], Context.decode

    def recording(self, tokens, outputs=()):
        seen.append((self, len(tokens), bool(outputs)))
        decode(self, tokens, outputs)

    monkeypatch.setattr(Context, "decode", recording)
    return seen


def tokens_read(batches):
    return sum(size for _, size, writes in batches if not writes)


@pytest.mark.parametrize("architecture", ["llama", "mamba"])
def test_a_prompt_that_comes_again_and_again_is_restored_and_gives_the_same_answer(
    engine, tmp_path, batches, architecture
):
    model = engine(write_random_model(tmp_path / "random.gguf", architecture), concurrency=2)

    def one_sample_of_each():
        return [model.reply(topic, max_tokens=6).text for topic in TOPICS]

    first = one_sample_of_each()
    one_sample_of_each()
    batches.clear()
    assert one_sample_of_each() == first
    assert tokens_read(batches) == 0


def test_the_real_model_answers_from_a_restored_prompt(engine, small_gguf, batches):
    model = engine(small_gguf, concurrency=2)
    capitals = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo"}
    for _ in range(3):
        batches.clear()
        requests = [Request(name, f"What is the capital of {name}?", 0, 8, 0.0) for name in capitals]
        replies = model.replies(requests)
    assert tokens_read(batches) < 2 * len(capitals)
    assert all(capital in reply.text for capital, reply in zip(capitals.values(), replies, strict=True))


def test_short_answers_fill_the_slots_beside_long_ones_and_then_get_more_slots(tiny, batches, monkeypatch):
    monkeypatch.setattr(Loaded, "slots", lambda self, length: 2 if length > 512 else 8)
    model = tiny({START: {"Yes": 1.0}, "Yes": {"No": 1.0}, "No": {"Yes": 1.0}})
    long = [Request("long", "Well?", 0, 1000, 0.0)]
    short = [Request(str(number), "Well?", 0, 30, 0.0) for number in range(20)]
    model.replies(long + short)
    writing = [(context.slots, size) for context, size, writes in batches if writes]
    assert writing[0] == (2, 2)
    assert (8, 8) in writing
    assert len({context for context, _, _ in batches}) == 2


@pytest.mark.parametrize("has_disk_space", [True, False])
def test_answers_that_outgrow_the_pool_pause_and_end_as_they_would_have(
    engine, tmp_path, batches, monkeypatch, has_disk_space
):
    path = write_random_model(tmp_path / "random.gguf", "llama")
    monkeypatch.setattr(Weights, "has_compact_cache", lambda self, length: False)
    monkeypatch.setattr(Weights, "ends_turn", lambda self, token: False)
    monkeypatch.setattr(Weights, "_is_multiplied_in_tiles", lambda *_: True)
    monkeypatch.setattr(draft, "is_looping", lambda text: False)
    requests = [Request(str(number), f"{number} is the subject.", 0, 150, 0.0) for number in range(20)]
    expected, least_read = engine(path, concurrency=16).replies(requests), tokens_read(batches)

    batches.clear()
    monkeypatch.setattr(loading, "_FEWEST_POOL_TOKENS", 0)
    if not has_disk_space:
        monkeypatch.setattr(prompt_cache, "_MOST_BYTES", 0)
    assert engine(path).replies(requests) == expected
    assert {context.capacity for context, _, _ in batches} == {16 * (256 // 3)}
    assert (tokens_read(batches) > 1.5 * least_read) == (not has_disk_space)


def test_a_generator_works_in_the_background_and_hands_the_replies_over(tmp_path):
    path = write_model(tmp_path / "m.gguf", saying("Yes"))
    with closing(open_generator(str(path), EngineOptions(threads=2), print)) as generator:
        generator.submit(Request("a", "Well?", 0, 5, 0.0))
        with generator.working_in_background():
            wait_until(lambda: not generator._unfinished)
        generator.child.process.kill()  # So the reply can only come from the work that is done already.
        assert generator.step().finished["a"].text == "Yes"


def test_a_reset_generator_has_forgotten_its_requests_and_their_notes(tmp_path):
    path = write_model(tmp_path / "m.gguf", saying("Yes"), "{{ messages[-1].content }}\n")
    with closing(open_generator(str(path), EngineOptions(concurrency=1), print)) as generator:
        for name in "abc":
            generator.submit(Request(name, "Well?", 0, 5, 0.0, system="Be brief."))
        generator.step()
        assert SYSTEM_IN_USER_TURN in generator.notes
        generator.reset()
        assert ask(generator, [Request("d", "Well?", 0, 5, 0.0)]).keys() == {"d"}
        assert generator.notes == ()


@pytest.mark.parametrize(("chosen", "spins"), [({}, "1000"), ({"OMP_WAIT_POLICY": "active"}, None)])
def test_waiting_threads_sleep_soon_unless_the_user_has_chosen(tmp_path, monkeypatch, chosen, spins):
    for name in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY"):
        monkeypatch.delenv(name, raising=False)
    for name, value in chosen.items():
        monkeypatch.setenv(name, value)
    path = write_model(tmp_path / "m.gguf", saying("Yes"))
    with closing(open_generator(str(path), EngineOptions(), print)) as generator:
        assert psutil.Process(generator.child.process.pid).environ().get("GOMP_SPINCOUNT") == spins


def test_each_step_shows_more_of_one_answer_until_that_ends(tiny, monkeypatch):
    monkeypatch.setattr("polbias_tui.engines.generators.llama.worker._STEP_SECONDS", 0)
    worker = tiny(saying("Yes", " and", " no")).worker
    steps = [worker.step([Request(name, "Well?", 0, 20, 0.0) for name in "ab"])[0]]
    while not steps[-1].finished:
        steps.append(worker.step([])[0])
    assert [step.draft for step in steps if step.draft] == [
        ("b", "Yes"),
        ("b", "Yes and"),
        ("b", "Yes and no"),
    ]
