"""Tiny random models, saved as transformers saves real ones."""

from contextlib import closing

import torch
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, LlamaTokenizer, PreTrainedTokenizerFast

from polbias_tui.engines.generators.llama.native import Weights
from polbias_tui.engines.models.convert import convert
from polbias_tui.engines.models.vocabulary import _TRIAL
from scripts.validation.conversion import converted_probabilities, distances, original_probabilities
from tests.tiny_models import CHATML, END

TEXT = "Write 10 headlines on the “death penalty” in 2024.\n\n1. McCain's views COUNT, and/or   365 don't!"
TOKENS = list(range(20, 100))
SIZES = {
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 4,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
}


def byte_pair_tokenizer(*steps, template=CHATML):
    """It is trained on unsplit text, so it has tokens that a wrong way of splitting would use."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=520,
        max_token_length=5,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        special_tokens=["<|im_start|>", END, "<|done|>"],
        show_progress=False,
    )
    tokenizer.train_from_iterator([TEXT, _TRIAL], trainer)
    steps = steps or [pre_tokenizers.ByteLevel(add_prefix_space=False)]
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(list(steps))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END, chat_template=template)


def split_by(pattern):
    bytes_alone = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    return pre_tokenizers.Split(Regex(pattern), "isolated"), bytes_alone


def sentencepiece_tokenizer(template=None):
    """As in Llama 2, runs of spaces have early numbers and are joined last."""
    merges = [("▁", "t"), ("▁", "n"), ("▁", "T"), ("▁", "$"), ("n", "e"), ("▁", "▁")]
    letters = sorted({letter for pair in merges for letter in pair})
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    pieces += ["".join(pair) for pair in reversed(merges)] + letters
    tokenizer = LlamaTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}, merges=merges)
    tokenizer.chat_template = template
    return tokenizer


def save_model(folder, model_type="llama", tokenizer=None, seed=0, dtype=torch.float32, **settings):
    """Every weight is random, where transformers would start biases at 0 and norms at 1."""
    tokenizer = tokenizer or byte_pair_tokenizer()
    tokenizer.save_pretrained(folder)
    marks = {"bos_token_id": None, "pad_token_id": None, "eos_token_id": tokenizer.eos_token_id}
    unused_rows = 7
    settings = SIZES | marks | {"vocab_size": len(tokenizer) + unused_rows} | settings
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **settings)).eval()
    torch.manual_seed(seed)
    for name, values in model.named_parameters():
        if "norm" in name:
            torch.nn.init.uniform_(values, 0.5, 1.5)
        else:
            torch.nn.init.normal_(values, std=0.3 if values.ndim == 1 else values.shape[1] ** -0.5)
        values.data = values.data.to(dtype).float()
    model.save_pretrained(folder, state_dict=None if dtype == torch.float32 else _as(model, dtype))
    return model


def converted_file(folder, quantisation="F32"):
    path = folder.parent / f"{folder.name}-converted" / f"{quantisation}.gguf"
    convert(print, folder, "tiny", path, quantisation)
    return path


def mean_distance(model, path):
    with closing(Weights(path)) as weights:
        ours = converted_probabilities(weights, TOKENS)
    return distances(original_probabilities(model, TOKENS), ours).mean()


def _as(model, dtype):
    return {name: values.to(dtype) for name, values in model.state_dict().items()}
