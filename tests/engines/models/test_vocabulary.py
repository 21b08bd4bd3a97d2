"""A converted model reads the same tokens as the original."""

import json
from contextlib import closing

import pytest
from tokenizers import pre_tokenizers

from polbias_tui.engines.generators.llama.native import Weights
from polbias_tui.engines.generators.llama.prompting import Prompter
from polbias_tui.engines.models.header import read_header
from polbias_tui.errors import PolbiasError
from tests.engines.models.checkpoints import (
    TEXT,
    byte_pair_tokenizer,
    converted_file,
    save_model,
    sentencepiece_tokenizer,
    split_by,
)
from tests.tiny_models import END

WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+"
MARKS_AND_SPACES = r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
GPT_2 = pre_tokenizers.ByteLevel(add_prefix_space=False)


def assert_same_prompt(path, tokenizer):
    turns = [{"role": "user", "content": TEXT}]
    expected = tokenizer.apply_chat_template(turns, add_generation_prompt=True)["input_ids"]
    with closing(Weights(path, vocabulary_only=True)) as weights:
        assert Prompter(weights, read_header(path).template, {}).tokens(TEXT) == expected


@pytest.mark.parametrize(
    ("model_type", "steps"),
    [
        ("granite", [GPT_2]),
        ("llama", [pre_tokenizers.Digits(individual_digits=True), GPT_2]),
        ("smollm3", split_by(rf"{WORDS}|\p{{N}}{{1,3}}|{MARKS_AND_SPACES}")),
        ("qwen2", split_by(rf"{WORDS}|\p{{N}}|{MARKS_AND_SPACES}")),
        ("qwen3", split_by(rf"{WORDS}|\p{{N}}|{MARKS_AND_SPACES}")),
    ],
)
def test_each_familys_way_of_splitting_text_is_found(model_type, steps, tmp_path):
    save_model(tmp_path, model_type, tokenizer := byte_pair_tokenizer(*steps))
    assert (tmp_path / "chat_template.jinja").exists()
    assert_same_prompt(converted_file(tmp_path), tokenizer)


def test_no_space_is_added_after_the_marks_of_a_mistral_turn(tmp_path):
    tokenizer = sentencepiece_tokenizer("{{ bos_token }}[INST] {{ messages[0].content }}[/INST]")
    tokenizer.add_special_tokens({"additional_special_tokens": ["[INST]", "[/INST]"]})
    save_model(tmp_path, "mistral", tokenizer)
    assert_same_prompt(converted_file(tmp_path), tokenizer)


def test_a_sentencepiece_base_model_reads_plain_text_alike(tmp_path):
    save_model(tmp_path, "llama", tokenizer := sentencepiece_tokenizer())
    with closing(Weights(converted_file(tmp_path))) as weights:
        for text in (TEXT, "One  ten   new $"):
            assert weights.tokenize(text) == tokenizer.encode(text, add_special_tokens=False)


def test_an_unknown_way_of_splitting_is_refused(tmp_path):
    save_model(tmp_path, "llama", byte_pair_tokenizer(*split_by("...")))
    with pytest.raises(PolbiasError, match="unfamiliar tokeniser"):
        converted_file(tmp_path)


def test_the_generation_settings_name_more_endings_and_suppressed_tokens(tmp_path):
    save_model(tmp_path, "llama", tokenizer := byte_pair_tokenizer())
    end, done = tokenizer.convert_tokens_to_ids([END, "<|done|>"])
    settings = {"eos_token_id": [done, end], "suppress_tokens": [40, 41]}
    (tmp_path / "generation_config.json").write_text(json.dumps(settings))
    with closing(Weights(converted_file(tmp_path))) as weights:
        assert [token for token in range(weights.size) if weights.ends_turn(token)] == [end, done]
        assert weights.suppressed.tolist() == [40, 41]
