"""SmolLM2's published weights as a GGUF file. Packaged builds of llama.cpp ship no converter."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors

SOURCE_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")

_EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0


def convert_to_gguf(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[gguf.MODEL_ARCH.LLAMA])
    try:
        _describe_network(writer, config)
        _add_tokenizer(writer, source)
        _add_weights(writer, source, config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    by_id = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    # The chat template opens each turn itself.
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def _add_weights(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    tensors = dict(safetensors.deserialize((source / "model.safetensors").read_bytes()))
    for name, tensor in sorted(tensors.items()):
        if tensor["dtype"] != "BF16":
            raise ValueError(f"{name} is {tensor['dtype']}, and only BF16 weights are converted.")
        packed = np.frombuffer(tensor["data"], np.uint8)
        weights = gguf.dequantize(packed, gguf.GGMLQuantizationType.BF16).reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = weights[_rotary_order(len(weights), head_size)]
        renamed = names[name.removesuffix(".weight")] + ".weight"
        if weights.ndim == 1:
            writer.add_tensor(renamed, weights)
        else:
            writer.add_tensor(renamed, gguf.quantize(weights, _EIGHT_BITS), raw_dtype=_EIGHT_BITS)


def _rotary_order(rows: int, head_size: int) -> np.ndarray:
    """Transformers rotates a head's row i with row i + half; llama.cpp rotates neighbours."""
    head, place = np.divmod(np.arange(rows), head_size)
    return head * head_size + place // 2 + place % 2 * (head_size // 2)
