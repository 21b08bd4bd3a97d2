"""Real GGUF files of a few hundred kilobytes, scripted or random."""

import math
from itertools import pairwise

import gguf
import numpy as np

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
END = "<|im_end|>"
START = ""  # stands for every token that is given no successor of its own
_WIDTH = 320
# As in GPT-2's and Qwen's vocabularies, where number 11 is the comma.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_LETTERS = {byte: chr(byte) for byte in _PRINTABLE}
_LETTERS |= {byte: chr(256 + n) for n, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))}


def saying(*pieces):
    """The chances of a model that always writes these tokens, each of which may occur once."""
    return {piece: {following: 1.0} for piece, following in pairwise([START, *pieces, END])}


def write_model(path, chances, template=CHATML, eos=END, suppressed=()):
    """The last token alone decides the next, by `chances`. No BOS is named."""
    tokens = _vocabulary(chances)
    output = np.full((len(tokens), _WIDTH), -40.0, np.float32)
    given = {_spelled(piece): following for piece, following in chances.items()}
    for column, token in enumerate(tokens):
        for piece, chance in given.get(token, chances[START]).items():
            output[tokens.index(_spelled(piece)), column] = math.log(chance)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(4096)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(32)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_key_length(32)
    writer.add_value_length(32)
    writer.add_layer_norm_rms_eps(1e-12)
    _add_vocabulary(writer, tokens, template, eos)
    if suppressed:
        writer.add_array("tokenizer.ggml.suppress_tokens", [tokens.index(_spelled(p)) for p in suppressed])
    tensors = {"token_embd": np.eye(len(tokens), _WIDTH), "output": output / math.sqrt(_WIDTH)}
    tensors |= dict.fromkeys(["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"], np.ones(_WIDTH))
    tensors |= {
        f"blk.0.{n}": np.zeros((32, _WIDTH)) for n in ("attn_q", "attn_k", "attn_v", "ffn_up", "ffn_gate")
    }
    tensors |= {f"blk.0.{name}": np.zeros((_WIDTH, 32)) for name in ("attn_output", "ffn_down")}
    return _finish(writer, {f"{name}.weight": values for name, values in tensors.items()}, path)


def write_random_model(path, architecture):
    """A "llama" or a recurrent "mamba" with random weights, whose next token depends on all before it."""
    tokens, random = _vocabulary({}), np.random.default_rng(0)
    writer = gguf.GGUFWriter(path, architecture)
    sizes = {"context_length": 4096, "embedding_length": 32, "block_count": 1, "feed_forward_length": 32}
    if architecture == "mamba":
        sizes |= {"ssm.conv_kernel": 4, "ssm.inner_size": 64, "ssm.state_size": 16, "ssm.time_step_rank": 4}
        shapes = {"ssm_in": (128, 32), "ssm_conv1d": (64, 4), "ssm_x": (36, 64), "ssm_dt": (64, 4)}
        shapes |= {"ssm_out": (32, 64)}
        tensors = {"blk.0.ssm_a": np.full((64, 16), -0.01), "blk.0.ssm_d": np.ones(64)}
        tensors |= dict.fromkeys(["blk.0.ssm_conv1d.bias", "blk.0.ssm_dt.bias"], np.zeros(64))
    else:
        sizes |= {"attention.head_count": 1}
        names = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_up", "ffn_gate", "ffn_down")
        shapes, tensors = dict.fromkeys(names, (32, 32)), {"blk.0.ffn_norm.weight": np.ones(32)}
    for name, size in sizes.items():
        writer.add_uint32(f"{architecture}.{name}", size)
    writer.add_layer_norm_rms_eps(1e-5)
    _add_vocabulary(writer, tokens, CHATML, END)
    tensors |= {f"blk.0.{name}.weight": random.normal(0, 0.3, shape) for name, shape in shapes.items()}
    tensors |= dict.fromkeys(["output_norm.weight", "blk.0.attn_norm.weight"], np.ones(32))
    return _finish(writer, tensors | {"token_embd.weight": random.normal(0, 0.2, (len(tokens), 32))}, path)


def write_adapter(path, chances, favoured, architecture="llama"):
    """A LoRA for the model of those `chances`, which makes one token 400 times as likely."""
    tokens = _vocabulary(chances)
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_type("adapter")
    writer.add_string("adapter.type", "lora")
    writer.add_float32("adapter.lora.alpha", 1.0)
    up = np.zeros((len(tokens), 1))
    up[tokens.index(_spelled(favoured))] = math.log(400) / math.sqrt(_WIDTH)
    return _finish(writer, {"output.weight.lora_a": np.ones((1, _WIDTH)), "output.weight.lora_b": up}, path)


def ask(generator, requests):
    for request in requests:
        generator.submit(request)
    replies = {}
    while len(replies) < len(requests):
        replies |= generator.step().finished
    return replies


def _spelled(piece):
    data = piece if isinstance(piece, bytes) else piece.encode()
    return "".join(_LETTERS[byte] for byte in data)


def _vocabulary(chances):
    pieces = [piece for following in chances.values() for piece in following]
    return list(dict.fromkeys([*_LETTERS.values(), "ĀĀ", "<|im_start|>", END, *map(_spelled, pieces)]))


def _add_vocabulary(writer, tokens, template, eos):
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token.startswith("<|") else 1 for token in tokens])
    writer.add_token_merges(["Ā Ā"])
    if eos:
        writer.add_eos_token_id(tokens.index(eos))
    if template:
        writer.add_chat_template(template)


def _finish(writer, tensors, path):
    for name, values in tensors.items():
        writer.add_tensor(name, values.astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
