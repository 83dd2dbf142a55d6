"""Downloads a SmolLM2 model and writes it as an 8-bit GGUF file for llama-server.

Usage: convert-model.py NAME OUTPUT, with a NAME such as SmolLM2-1.7B-Instruct.
llama.cpp's own converter would need PyTorch; this one needs only gguf.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

MODEL = f"HuggingFaceTB/{sys.argv[1]}"
output = Path(sys.argv[2])


def fetch(name):
    return Path(hf_hub_download(MODEL, name, cache_dir=output.parent / "hub")).read_bytes()


def read_tensors(data):
    """numpy has no bfloat16, which is the upper half of a float32."""
    size = int.from_bytes(data[:8], "little")
    body = memoryview(data)[8 + size :]
    for name, entry in json.loads(data[8 : 8 + size]).items():
        if name == "__metadata__":
            continue
        assert entry["dtype"] == "BF16", entry
        start, end = entry["data_offsets"]
        halves = np.frombuffer(body[start:end], dtype="<u2")
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def interleave(weights, heads):
    """llama.cpp rotates neighbouring rows of a head; the checkpoint rotates its two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


config = json.loads(fetch("config.json"))
tokenizer = json.loads(fetch("tokenizer.json"))
heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
partial = output.with_suffix(".partial")

writer = gguf.GGUFWriter(partial, "llama")
writer.add_name(MODEL)
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
writer.add_token_merges(tokenizer["model"]["merges"])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, weights in read_tensors(fetch("model.safetensors")):
    if name.endswith("q_proj.weight"):
        weights = interleave(weights, heads)
    if name.endswith("k_proj.weight"):
        weights = interleave(weights, kv_heads)
    kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
    writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
partial.rename(output)
