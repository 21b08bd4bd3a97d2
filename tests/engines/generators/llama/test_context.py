from contextlib import closing

import llama_cpp

from polbias_tui.engines.generators.llama.context import Context
from polbias_tui.engines.generators.llama.native import Weights
from tests.tiny_models import write_random_model


def test_a_slot_that_has_lost_its_first_tokens_has_nothing_to_share(tmp_path):
    prompt = [5, 6, 7, 8]
    with (
        closing(Weights(write_random_model(tmp_path / "random.gguf", "llama"))) as weights,
        closing(Context(weights, 2, 16, 1, pool=32)) as context,
    ):
        context.decode([(slot, token) for slot in (0, 1) for token in prompt])
        # llama.cpp does this when it reuses the cells that a sliding window has passed.
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(context.handle), 0, 0, 2)
        assert context.shared_lengths(prompt) == [0, 4]
