"""From a model's files to transformers modules."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer

from ..arrays import Ints
from ..errors import HeadscopeError
from .architectures import Encoder, Parts, architecture
from .checkpoints import ADAPTER_CONFIG, ADAPTER_WEIGHTS, Checkpoint


def import_modelling() -> None:
    """transformers leaves most of its importing to the first model."""
    _ = transformers.AutoModel, transformers.AutoTokenizer, transformers.BertModel


def _load(checkpoint: Checkpoint, kind: Any, **options: Any) -> tuple[Parts, set[str]]:
    """The frozen fp32 model, and the names of the weights that the checkpoint did not have."""
    family = architecture(checkpoint.config.get("model_type", ""))
    # The report on a fresh classifier head is expected, and would only alarm.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = kind.from_pretrained(
            checkpoint.folder,
            dtype="float32",
            use_safetensors=True,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **options,
        )
    except (OSError, SafetensorError) as error:
        raise HeadscopeError(f"The weights of {checkpoint.name} cannot be read ({error}). Fetch them again.") from error
    fresh = set(report["missing_keys"]) | {key for key, *_ in report["mismatched_keys"]}
    if lacking := sorted(key for key in fresh if key.startswith(f"{model.base_model_prefix}.") and "pooler" not in key):
        raise HeadscopeError(f"The weights of {checkpoint.name} do not fit its config.json: {lacking[0]} is missing.")
    return family(model.requires_grad_(False)), fresh


def _load_classifier(checkpoint: Checkpoint, **options: Any) -> tuple[Encoder, set[str]]:
    checkpoint.require_encoder()
    parts, fresh = _load(checkpoint, transformers.AutoModelForSequenceClassification, **options)
    return cast(Encoder, parts), fresh


def load_pair_model(checkpoint: Checkpoint) -> tuple[Encoder, set[str]]:
    """With a two-label head, and the names of the weights that are fresh."""
    return _load_classifier(checkpoint, num_labels=2)


def load_nli_model(checkpoint: Checkpoint) -> Encoder:
    parts, fresh = _load_classifier(checkpoint)
    if fresh:
        raise HeadscopeError(
            f"{checkpoint.name} has no trained classifier ({min(fresh)} is missing). "
            "Choose a model that is fine-tuned on NLI, such as FacebookAI/roberta-large-mnli."
        )
    return parts


def load_language_model(checkpoint: Checkpoint) -> Parts:
    kind = transformers.AutoModelForCausalLM if checkpoint.causal else transformers.AutoModelForMaskedLM
    parts, fresh = _load(checkpoint, kind)
    if fresh:
        raise HeadscopeError(
            f"{checkpoint.name} has no language-model head ({min(fresh)} is missing), so it gives sentences no "
            "likelihood. Choose the pretrained model that it was made from."
        )
    return parts


def load_tokenizer(checkpoint: Checkpoint) -> tuple[Tokenizer, dict[str, int]]:
    """A tokenizer that neither pads nor cuts, and its special tokens. It never changes, so threads can share it."""
    missing = HeadscopeError(f"{checkpoint.name} has no readable tokenizer files. Save the tokenizer beside the model.")
    try:
        wrapper: Any = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False)
        tokenizer: Tokenizer = wrapper.backend_tokenizer
    except (OSError, ValueError, AttributeError) as error:
        raise missing from error
    if tokenizer.get_vocab_size() <= len(wrapper.all_special_tokens):
        raise missing
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # "[SEP]" or "</s>" in a sentence is text.
    tokenizer.encode_special_tokens = True
    specials = {name: getattr(wrapper, f"{name}_token_id") for name in ("bos", "eos", "cls", "sep", "mask")}
    return tokenizer, {name: token for name, token in specials.items() if token is not None}


def sentence_lengths(checkpoint: Checkpoint, sentences: Sequence[str], *, paired: bool) -> tuple[Ints, int]:
    """Each sentence's tokens, and the most that fit: alone, or `paired` with any other sentence."""
    tokenizer, _ = load_tokenizer(checkpoint)
    lengths = [
        len(encoding)
        for start in range(0, len(sentences), 10_000)
        for encoding in tokenizer.encode_batch_fast(list(sentences[start : start + 10_000]), add_special_tokens=False)
    ]
    config = transformers.AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
    room = architecture(config.model_type).room(config) - max(tokenizer.num_special_tokens_to_add(paired), 1)
    return np.array(lengths), room // (1 + paired)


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
