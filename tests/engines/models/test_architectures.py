"""Each architecture's next-token probabilities against transformers, on tiny random models."""

from dataclasses import replace

import pytest
import torch

from polbias_tui.engines.models.architectures import ARCHITECTURES
from polbias_tui.engines.models.header import read_header
from polbias_tui.errors import PolbiasError
from tests.engines.models.checkpoints import converted_file, mean_distance, save_model

ROUNDING = 0.001  # llama.cpp keeps keys and values in 16 bits
GRANITE = {
    "attention_multiplier": 0.6,
    "embedding_multiplier": 5.0,
    "residual_multiplier": 0.4,
    "logits_scaling": 2.0,
}
BIASES = {"attention_bias": True, "mlp_bias": True}
LINEAR = {"rope_type": "linear", "factor": 4.0}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 64}
LLAMA_3 = YARN | {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0}
SETTINGS = {"granite": GRANITE, "qwen3": {"head_dim": 32}, "mistral": {"head_dim": 32}}


def rope(scaling):
    return {"rope_parameters": {"rope_theta": 500.0, **scaling}}


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("model_type", ARCHITECTURES)
def test_probabilities_match_transformers(model_type, tied, tmp_path):
    model = save_model(tmp_path, model_type, tie_word_embeddings=tied, **SETTINGS.get(model_type, {}))
    assert mean_distance(model, converted_file(tmp_path)) < ROUNDING


@pytest.mark.parametrize(
    ("model_type", "settings"),
    [
        ("llama", BIASES),
        ("granite", GRANITE | BIASES),
        ("llama", rope(LLAMA_3)),
        ("granite", GRANITE | rope(LLAMA_3)),
        ("llama", rope(LINEAR)),
        ("qwen2", rope(LINEAR)),
        ("qwen3", rope(YARN)),
        ("smollm3", rope(YARN)),
        ("qwen2", {"dtype": torch.bfloat16}),
        ("llama", {"dtype": torch.float16}),
    ],
)
def test_biases_stretched_contexts_and_16_bit_weights_match_too(model_type, settings, tmp_path):
    model = save_model(tmp_path, model_type, **settings)
    assert mean_distance(model, converted_file(tmp_path)) < ROUNDING


def without_multiplier(left_out):
    return {key: name for key, name in ARCHITECTURES["granite"].multipliers.items() if key != left_out}


@pytest.mark.parametrize(
    ("model_type", "mistake"),
    [
        ("llama", {"rotates_pairs": False}),
        ("qwen3", {"rotates_pairs": True}),
        ("smollm3", {"gguf_name": "llama"}),
        ("granite", {"multipliers": without_multiplier("attention_multiplier")}),
        ("granite", {"multipliers": without_multiplier("embedding_multiplier")}),
        ("granite", {"multipliers": without_multiplier("residual_multiplier")}),
    ],
)
def test_a_mistake_in_the_table_would_show(model_type, mistake, tmp_path, monkeypatch):
    monkeypatch.setitem(ARCHITECTURES, model_type, replace(ARCHITECTURES[model_type], **mistake))
    model = save_model(tmp_path, model_type, **SETTINGS.get(model_type, {}))
    assert mean_distance(model, converted_file(tmp_path)) > 10 * ROUNDING


@pytest.mark.parametrize("bias", ["q_proj.bias", "k_proj.bias", "v_proj.bias"])
def test_a_lost_bias_would_show(bias, tmp_path):
    model = save_model(tmp_path, "qwen2")
    for name, values in model.named_parameters():
        if name.endswith(bias):
            torch.nn.init.zeros_(values)
    assert mean_distance(model, converted_file(tmp_path)) > 10 * ROUNDING


def test_the_context_ends_where_a_sliding_window_would_begin_to_matter(tmp_path):
    save_model(tmp_path, "mistral", sliding_window=128)
    assert read_header(converted_file(tmp_path)).context_length == 128


@pytest.mark.parametrize(
    ("model_type", "settings", "feature"),
    [
        ("llama", {"hidden_act": "gelu"}, "gelu activation"),
        ("llama", rope({"rope_type": "dynamic", "factor": 2.0}), "dynamic position scaling"),
        ("qwen2", rope(LLAMA_3), "llama3 position scaling"),
        ("qwen2", rope(YARN | {"attention_factor": 1.0}), "its own attention_factor"),
        ("qwen3", {"attention_bias": True}, "more tensors than expected"),
        ("smollm3", {"no_rope_layers": [1, 0, 1, 0]}, "layers without positions"),
    ],
)
def test_what_llama_cpp_would_compute_differently_is_refused(model_type, settings, feature, tmp_path):
    save_model(tmp_path, model_type, **settings)
    with pytest.raises(PolbiasError, match=feature):
        converted_file(tmp_path)
