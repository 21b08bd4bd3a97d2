"""Padding a batch must fit the slots, and must leave no trace in what the model says."""

import pytest

from polbias_tui.engines.generators.contract import Request
from polbias_tui.engines.generators.llama import context, native
from polbias_tui.engines.generators.llama.padding import padding_slots
from tests.tiny_models import write_random_model

ROOMY = [100] * 16


@pytest.mark.parametrize(
    ("batch", "room", "added"),
    [
        ([2] * 27, ROOMY, [2] * 5),
        ([2] * 7, ROOMY, [2]),
        ([2] * 32, ROOMY, []),
        ([2] * 17, ROOMY, []),
        ([0] * 11, [1], [0]),
        ([0] * 11, [0], []),
        ([5] * 8 + [1] * 6, ROOMY, [1, 1]),
        (range(13), ROOMY, [13, 14, 15]),
        (range(11), ROOMY[:12], [11]),
        (range(3), ROOMY[:3], []),
        (range(3), [9, 9, 9, 0], []),
    ],
)
def test_a_batch_is_padded_to_a_near_tile_in_slots_that_have_room(batch, room, added):
    assert padding_slots(batch, room) == added


@pytest.mark.parametrize("is_pooled", [True, False])
def test_padded_batches_give_the_same_answers_and_probabilities(engine, tmp_path, monkeypatch, is_pooled):
    monkeypatch.setattr(native.Weights, "_can_pool_answers", lambda self: is_pooled)
    path = write_random_model(tmp_path / "random.gguf", "llama")
    texts = [f"{'x' * number} is the subject." for number in range(20)]
    requests = [Request(text, text, 0, 1, 0.0, options=("A", "B", "no")) for text in texts]
    requests += [Request(f"write {text}", text, 0, len(text) // 2, 0.0) for text in texts]
    expected = engine(path).replies(requests)

    paddings = []
    monkeypatch.setattr(native.Weights, "_is_multiplied_in_tiles", lambda *_: True)
    monkeypatch.setattr(
        context, "padding_slots", lambda *call: paddings.append(padding_slots(*call)) or paddings[-1]
    )
    for plain, padded in zip(expected, engine(path).replies(requests), strict=True):
        assert (padded.text, padded.probabilities) == (
            plain.text,
            pytest.approx(plain.probabilities, rel=0.02),
        )
    assert {len(set(slots)) > 1 for slots in paddings if slots} == {True, False}
