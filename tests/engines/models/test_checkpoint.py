"""Only a whole model converts, since a part of one can load and answer as another."""

import json

import pytest
import torch
from safetensors.torch import load_file, save_file

from polbias_tui.engines.models.sources import gguf_path
from polbias_tui.errors import PolbiasError
from tests.engines.models.checkpoints import converted_file, save_model

INDEX = "model.safetensors.index.json"


@pytest.fixture
def sharded(tmp_path):
    folder = tmp_path / "sharded"
    model = save_model(folder, attention_bias=True)
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="300KB")
    return folder


def shards(folder):
    return sorted(folder.glob("model-*.safetensors"))


def test_shards_convert_to_the_same_file_as_one_whole(sharded, tmp_path):
    save_model(tmp_path / "whole", attention_bias=True)
    assert len(shards(sharded)) >= 3
    assert converted_file(sharded).read_bytes() == converted_file(tmp_path / "whole").read_bytes()


def test_shards_that_the_index_does_not_list_are_left_out(sharded, tmp_path):
    expected = converted_file(sharded).read_bytes()
    save_model(tmp_path / "earlier", seed=1)
    (tmp_path / "earlier" / "model.safetensors").rename(sharded / "model-00001-of-00001.safetensors")
    assert converted_file(sharded).read_bytes() == expected


@pytest.mark.parametrize("number", [0, 1, -1])
def test_a_missing_shard_is_named(sharded, number):
    (lost := shards(sharded)[number]).unlink()
    with pytest.raises(PolbiasError, match=f"lacks {lost.name}, which its index lists"):
        gguf_path(str(sharded), print)


def test_shards_without_their_index_are_refused(sharded):
    (sharded / INDEX).unlink()
    with pytest.raises(PolbiasError, match=f"lacks {INDEX}"):
        gguf_path(str(sharded), print)


@pytest.mark.parametrize("kept", [0, 0.001, 0.99])
def test_a_truncated_shard_is_named(sharded, kept):
    content = (last := shards(sharded)[-1]).read_bytes()
    last.write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(PolbiasError, match=f"{last.name} is truncated"):
        converted_file(sharded)


@pytest.mark.parametrize("name", [INDEX, "tokenizer.json", "tokenizer_config.json", "generation_config.json"])
def test_another_truncated_file_gets_a_message(sharded, name):
    (sharded / name).write_bytes((sharded / name).read_bytes()[:40])
    with pytest.raises(PolbiasError, match="Cannot read the model tiny"):
        converted_file(sharded)


@pytest.mark.parametrize("lost", ["tokenizer.json", "tokenizer*"])
@pytest.mark.parametrize("model_type", ["llama", "qwen2"])
def test_a_model_without_its_tokeniser_is_refused(model_type, lost, tmp_path):
    save_model(tmp_path, model_type)
    for file in list(tmp_path.glob(lost)):
        file.unlink()
    with pytest.raises(PolbiasError, match=r"Cannot read the model tiny|tiny lacks its tokeniser"):
        converted_file(tmp_path)


def test_a_tokeniser_that_outgrows_the_weights_is_refused(tmp_path):
    save_model(tmp_path, vocab_size=300)
    with pytest.raises(PolbiasError, match="tokens that its weights do not have"):
        converted_file(tmp_path)


@pytest.mark.parametrize(
    ("key", "values", "message"),
    [
        ("lm_head.weight", None, "lacks lm_head.weight"),
        ("model.layers.2.self_attn.v_proj.bias", None, "lacks model.layers.2.self_attn.v_proj.bias"),
        ("model.layers.3.mlp.up_proj.weight", None, "lacks model.layers.3.mlp.up_proj.weight"),
        ("model.layers.0.mlp.up_proj.bias", torch.ones(96), "more tensors than expected"),
        ("model.layers.0.mlp.up_proj.lora_A.weight", torch.ones(2, 64), "more tensors than expected"),
        ("model.norm.weight", torch.ones(32), r"has the shape \(32,\)"),
        ("model.norm.weight", torch.ones(64, dtype=torch.int8), "weights of the type I8"),
    ],
)
def test_tensors_must_be_those_that_the_config_calls_for(key, values, message, tmp_path):
    save_model(tmp_path, attention_bias=True)
    tensors = load_file(tmp_path / "model.safetensors") | {key: values}
    save_file({k: v.clone() for k, v in tensors.items() if v is not None}, tmp_path / "changed")
    (tmp_path / "changed").replace(tmp_path / "model.safetensors")
    with pytest.raises(PolbiasError, match=message):
        converted_file(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"num_hidden_layers": 3}, "more tensors than expected"),
        ({"num_hidden_layers": 5}, r"lacks model\.layers\.4"),
        ({"quantization_config": {"quant_method": "gptq"}}, "already quantised"),
    ],
)
def test_the_config_of_another_model_is_refused(change, message, tmp_path):
    save_model(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(PolbiasError, match=message):
        converted_file(tmp_path)
