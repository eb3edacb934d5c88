"""From a model's files to transformers modules."""

import json
from pathlib import Path
from typing import Any

import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer

from ..errors import HeadscopeError
from .architectures import architecture
from .checkpoints import ADAPTER_CONFIG, ADAPTER_WEIGHTS, Checkpoint


def load_pair_model(checkpoint: Checkpoint) -> tuple[Any, set[str]]:
    """The frozen fp32 model with a two-label head, and the names of the weights that the checkpoint did not have."""
    architecture(checkpoint.config.get("model_type", ""))
    # The report on a fresh classifier head is expected, and would only alarm.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            checkpoint.folder,
            num_labels=2,
            dtype="float32",
            use_safetensors=True,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    except (OSError, SafetensorError) as error:
        raise HeadscopeError(f"The weights of {checkpoint.name} cannot be read ({error}). Fetch them again.") from error
    fresh = set(report["missing_keys"]) | {key for key, *_ in report["mismatched_keys"]}
    if lacking := sorted(key for key in fresh if "classifier." not in key and "pooler." not in key):
        raise HeadscopeError(f"The weights of {checkpoint.name} do not fit its config.json: {lacking[0]} is missing.")
    return model.requires_grad_(False), fresh


def load_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    """A tokenizer that neither pads nor cuts. Its settings never change, so threads can share it."""
    wrapper: Any = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
    tokenizer: Tokenizer = wrapper.backend_tokenizer
    if tokenizer.get_vocab_size() <= len(wrapper.all_special_tokens):
        raise HeadscopeError(f"{checkpoint.name} has no tokenizer files. Save the tokenizer beside the model.")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # "[SEP]" or "</s>" in a sentence is text.
    tokenizer.encode_special_tokens = True
    return tokenizer


def merge_adapter(model: Any, folder: Path) -> None:
    """Add a PEFT LoRA adapter into the weights. Done here because importing PEFT takes longer than loading a model."""
    try:
        config = json.loads((folder / ADAPTER_CONFIG).read_bytes())
        stored = load_file(folder / ADAPTER_WEIGHTS)
    except (OSError, ValueError, SafetensorError) as error:
        raise HeadscopeError(f"The adapter in {folder} is missing or damaged ({error}).") from error
    tensors = {key.removeprefix("base_model.model."): tensor.float() for key, tensor in stored.items()}
    for key, tensor in tensors.items():
        if ".lora_A." in key:
            update = tensors[key.replace(".lora_A.", ".lora_B.")] @ tensor * (config["lora_alpha"] / config["r"])
            weight = model.get_parameter(key.replace(".lora_A.", "."))
            weight.data = weight.data + update
        elif ".lora_B." not in key:
            model.get_parameter(key).data = tensor
