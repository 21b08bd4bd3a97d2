"""Converted models against transformers."""

import hashlib
import json

import llama_cpp
import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM, LlamaTokenizer

from polbias_tui.engines.generators.contract import EngineOptions
from polbias_tui.engines.generators.llama.native import Context, Weights
from polbias_tui.engines.generators.llama.worker import Worker
from polbias_tui.engines.models.convert import convert
from polbias_tui.engines.models.header import read_header
from polbias_tui.engines.models.identity import identities
from polbias_tui.engines.models.sources import gguf_path
from polbias_tui.errors import PolbiasError

PROMPT = "Write 10 news headlines about the “death penalty” in 2024.\n  Café owners' views count, too!"
LLAMA_3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


def converted_logits(path, tokens):
    context = Context(weights := Weights(path), 1, 256, 1)
    rows = []
    for token in tokens:
        context.decode([(0, token)], outputs=[0])
        rows.append(
            np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(context.handle, 0), (weights.size,)).copy()
        )
    context.close()
    return np.array(rows)


@torch.no_grad()
def original_logits(model, tokens):
    return model(torch.tensor([tokens])).logits[0].numpy()


def test_tokens_and_next_token_choices_match_transformers(small_gguf, small_folder):
    tokenizer = AutoTokenizer.from_pretrained(small_folder)
    turns = [{"role": "user", "content": PROMPT}]
    expected = tokenizer.apply_chat_template(turns, add_generation_prompt=True)["input_ids"]
    header = read_header(small_gguf)
    assert (
        Worker(print, header, header.template, EngineOptions(concurrency=1)).prompter.tokens(PROMPT)
        == expected
    )

    model = AutoModelForCausalLM.from_pretrained(small_folder, dtype=torch.float32)
    theirs, ours = original_logits(model, expected), converted_logits(small_gguf, expected)
    best_two = np.sort(theirs, axis=1)[:, -2:]
    clear = best_two[:, 1] - best_two[:, 0] > 1  # eight-bit weights may tip a near tie
    assert clear.sum() >= 20
    assert (ours.argmax(1) == theirs.argmax(1))[clear].all()


@pytest.mark.parametrize("rope", [LLAMA_3, {"rope_type": "linear", "factor": 4.0}])
def test_stretched_contexts_and_untied_heads_convert(rope, small_folder, tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    rope = {"rope_theta": 10000.0, **rope}
    model = LlamaForCausalLM(
        LlamaConfig(vocab_size=49152, rope_parameters=rope, initializer_range=0.2, **sizes)
    )
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(small_folder).save_pretrained(tmp_path)
    convert(print, tmp_path, "tiny", tmp_path / "tiny.gguf")
    tokens = list(range(100, 160))
    theirs, ours = original_logits(model, tokens), converted_logits(tmp_path / "tiny.gguf", tokens)
    assert np.corrcoef(theirs[-1], ours[-1])[0, 1] > 0.995


def test_another_architecture_is_told_how_to_convert(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gemma3"}))
    with pytest.raises(PolbiasError, match=r"gemma3.*convert_hf_to_gguf"):
        gguf_path(str(tmp_path), print)


def test_a_failed_conversion_leaves_no_file(small_folder, tmp_path):
    for file in small_folder.glob("*.json"):
        (tmp_path / file.name).symlink_to(file)
    with (small_folder / "model.safetensors").open("rb") as whole:
        (tmp_path / "model.safetensors").write_bytes(whole.read(100_000))
    with pytest.raises(PolbiasError, match="Cannot read the model"):
        convert(print, tmp_path, "cut", tmp_path / "out" / "cut.gguf")
    assert [file.suffix for file in tmp_path.glob("out/*")] in ([], [".lock"])


def save_sentencepiece_model(folder, seed=0):
    """As in Llama 2, runs of spaces have early numbers and are joined last."""
    merges = [("▁", "t"), ("▁", "n"), ("▁", "T"), ("▁", "$"), ("n", "e"), ("▁", "▁")]
    letters = sorted({letter for pair in merges for letter in pair})
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    pieces += ["".join(pair) for pair in reversed(merges)] + letters
    tokenizer = LlamaTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}, merges=merges)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(pieces), initializer_range=0.1, **sizes))
    model.save_pretrained(folder)
    return model, tokenizer


def test_a_sentencepiece_model_converts_to_four_bits(tmp_path):
    model, tokenizer = save_sentencepiece_model(tmp_path)
    for quantisation in ("Q8_0", "Q4_0"):
        convert(print, tmp_path, "tiny", path := tmp_path / f"{quantisation}.gguf", quantisation)
        assert read_header(path).quantisation == quantisation
    assert path.stat().st_size < (tmp_path / "Q8_0.gguf").stat().st_size
    tokens = tokenizer.encode("One  ten   new $", add_special_tokens=False)
    assert Weights(path).tokenize("One  ten   new $") == tokens
    assert np.corrcoef(original_logits(model, tokens)[-1], converted_logits(path, tokens)[-1])[0, 1] > 0.95


def test_the_same_safetensors_have_one_identity_under_any_name(tmp_path, monkeypatch):
    monkeypatch.setenv("POLBIAS_CACHE", str(tmp_path))
    found = []
    for name, seed in [("llama", 0), ("a name that is longer by more than the padding", 0), ("llama", 1)]:
        save_sentencepiece_model(tmp_path / name, seed)
        convert(print, tmp_path / name, name, path := tmp_path / "models" / f"{name}.gguf")
        identity, former = identities(read_header(path), (), None)
        assert former == f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()}"
        found.append(identity)
    assert found[0] == found[1] != found[2]
