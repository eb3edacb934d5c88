"""From a model's files to transformers modules."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer

from ..arrays import Ints
from ..errors import HeadscopeError
from . import families, linear
from .anatomy import anatomy_of
from .architectures import ARCHITECTURES
from .checkpoints import ADAPTER_CONFIG, ADAPTER_WEIGHTS, Checkpoint

_NEVER_NEEDED = re.compile(
    r"pooler|seq_relationship|sop_classifier|position_ids|token_type_ids|inv_freq"
    r"|(attn|attention)\.(bias|masked_bias|causal_mask)$"
)
"""Stored beside many models: the heads of other training tasks, and constants that transformers now computes."""
_END_OF_TURN = re.compile(r"im_end|eot|end_of_turn|endofturn|<\|end\|>", re.IGNORECASE)


def import_modelling() -> None:
    """transformers leaves most of its importing to the first model."""
    _ = transformers.AutoModel, transformers.AutoTokenizer, transformers.BertModel


def _language_class(checkpoint: Checkpoint) -> Any:
    return transformers.AutoModelForCausalLM if checkpoint.causal else transformers.AutoModelForMaskedLM


def _config(checkpoint: Checkpoint) -> Any:
    # transformers' reports, as on a fresh classifier head, would only alarm. What matters in them is checked here.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    families.refuse_unsupported(checkpoint.name, checkpoint.config)
    if checkpoint.config.get("model_type") not in transformers.CONFIG_MAPPING:
        reason = f"transformers {transformers.__version__} does not know that type, and a model's own code is never run"
        raise families.unsupported(checkpoint.name, checkpoint.config, reason)
    try:
        return transformers.AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
    except Exception as error:  # Each family validates its settings in its own way.
        raise _unbuildable(checkpoint, error) from error


def _unbuildable(checkpoint: Checkpoint, error: Exception) -> HeadscopeError:
    reason = f"transformers cannot build a language model from its config.json ({' '.join(str(error).split())[:160]})"
    return families.unsupported(checkpoint.name, checkpoint.config, reason)


def skeleton(checkpoint: Checkpoint) -> Any:
    """The language model's modules with no weights in them. It takes no memory, and needs only the configuration."""
    config = _config(checkpoint)
    try:
        with torch.device("meta"):
            return _language_class(checkpoint).from_config(config, attn_implementation="eager", trust_remote_code=False)
    except Exception as error:
        raise _unbuildable(checkpoint, error) from error


def _load(checkpoint: Checkpoint, kind: Any, labels: int | None = None) -> tuple[Any, set[str], set[str]]:
    """The frozen fp32 model, the names of the weights that the checkpoint lacked, and of those left over."""
    linear.limit_kernel_caches()
    name, config = checkpoint.name, _config(checkpoint)
    if labels:
        config.num_labels = labels
    try:
        model, report = kind.from_pretrained(
            checkpoint.folder,
            config=config,
            dtype="float32",
            # The others give no attention weights, leave out some families' details, and are slow backwards on a CPU.
            attn_implementation="eager",
            use_safetensors=True,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    except (OSError, SafetensorError) as error:
        raise HeadscopeError(f"The weights of {name} cannot be read ({error}).", "Fetch them again.") from error
    except (ValueError, ImportError) as error:
        raise _unbuildable(checkpoint, error) from error
    fresh = set(report["missing_keys"]) | {key for key, *_ in report["mismatched_keys"]}
    unused = {key for key in report["unexpected_keys"] if not _NEVER_NEEDED.search(key)}
    body = (f"{model.base_model_prefix}.", *(f"{child}." for child, _ in model.base_model.named_children()))
    if lacking := sorted(key for key in fresh if key.startswith(body[0]) and "pooler" not in key):
        raise HeadscopeError(
            f"The weights of {name} do not fit its config.json: {lacking[0]} is missing.", "Fetch the model again."
        )
    _refuse_unused(checkpoint, {key for key in unused if key.startswith(body)})
    return model.requires_grad_(False), fresh, unused


def _refuse_unused(checkpoint: Checkpoint, keys: set[str]) -> None:
    if keys:
        raise HeadscopeError(
            f"{checkpoint.name} has weights that a model with its config.json does not use, such as {min(keys)}. "
            "Without them it would not be the model that was trained.",
            "Check that config.json belongs to these weights, or choose another model.",
        )


def _refuse_unused_in_head(checkpoint: Checkpoint, model: Any, unused: set[str]) -> None:
    own = tuple(f"{child}." for child, _ in model.named_children())
    _refuse_unused(checkpoint, {key for key in unused if key.startswith(own)})


def load_pair_model(checkpoint: Checkpoint) -> tuple[Any, set[str]]:
    """With a two-label head, and the names of the weights that are fresh."""
    checkpoint.require_encoder()
    model, fresh, _ = _load(checkpoint, transformers.AutoModelForSequenceClassification, labels=2)
    return model, fresh


def require_fast_encoder(checkpoint: Checkpoint) -> None:
    """Erasure edits the states between layers, which only the fast runner lays open."""
    checkpoint.require_encoder()
    if not families.is_fast(checkpoint.config):
        raise HeadscopeError(
            f"Erasure does not work on {checkpoint.name}, which is of type {checkpoint.config.get('model_type')!r}.",
            f"Choose an NLI model of type {', '.join(families.FAST_MASKED)}, such as FacebookAI/roberta-large-mnli.",
        )


def load_nli_model(checkpoint: Checkpoint) -> Any:
    require_fast_encoder(checkpoint)
    model, fresh, unused = _load(checkpoint, transformers.AutoModelForSequenceClassification)
    if fresh:
        raise HeadscopeError(
            f"{checkpoint.name} has no trained classifier ({min(fresh)} is missing).",
            "Choose a model that is fine-tuned on NLI, such as FacebookAI/roberta-large-mnli.",
        )
    _refuse_unused_in_head(checkpoint, model, unused)
    return model


def load_language_model(checkpoint: Checkpoint) -> Any:
    model, fresh, unused = _load(checkpoint, _language_class(checkpoint))
    if fresh:
        raise HeadscopeError(
            f"{checkpoint.name} has no language-model head ({min(fresh)} is missing), so it gives sentences no "
            "likelihood.",
            "Choose the pretrained model that it was made from.",
        )
    _refuse_unused_in_head(checkpoint, model, unused)
    if model.get_output_embeddings() is None:
        raise families.unsupported(checkpoint.name, checkpoint.config, "it has no ordinary output embeddings")
    return model


def load_tokenizer(checkpoint: Checkpoint) -> tuple[Tokenizer, dict[str, int]]:
    """A tokenizer that neither pads nor cuts, and its special tokens. It never changes, so threads can share it."""
    tokenizer, specials = _tokenizer(checkpoint, checkpoint.hash_files())
    return tokenizer, dict(specials)


@lru_cache(maxsize=2)
def _tokenizer(checkpoint: Checkpoint, files_hash: str) -> tuple[Tokenizer, dict[str, int]]:
    """Planning a study asks for it several times, and it takes a fifth of a second to build."""
    name, config = checkpoint.name, _config(checkpoint)
    missing = HeadscopeError(f"{name} has no readable tokenizer files.", "Save the tokenizer beside the model.")
    other_kind = HeadscopeError(
        f"The tokenizer of {name} splits words with a program of its own (such as MeCab or Moses), and does not say "
        "which characters each token comes from. Headscope needs that to find words.",
        "Choose a model with an ordinary tokenizer.json, such as FacebookAI/xlm-roberta-base.",
    )
    try:
        wrapper: Any = transformers.AutoTokenizer.from_pretrained(
            checkpoint.folder, config=config, trust_remote_code=False
        )
    except ImportError as error:
        raise other_kind from error
    except Exception as error:  # The tokenizers library reports a damaged file with a bare `Exception`.
        raise missing from error
    if not isinstance(tokenizer := getattr(wrapper, "backend_tokenizer", None), Tokenizer):
        raise other_kind
    if tokenizer.get_vocab_size() <= len(wrapper.all_special_tokens):
        raise missing
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # "[SEP]" or "</s>" in a sentence is text.
    tokenizer.encode_special_tokens = True
    specials = {name: getattr(wrapper, f"{name}_token_id") for name in ("bos", "eos", "cls", "sep", "mask")}
    return tokenizer, {name: token for name, token in specials.items() if token is not None}


def load_language_tokenizer(checkpoint: Checkpoint) -> tuple[Tokenizer, dict[str, int]]:
    """The same, sure to have what scoring needs: `bos` for a causal model, and `mask` for a masked one."""
    tokenizer, specials = load_tokenizer(checkpoint)
    if checkpoint.causal and (start := _start_token(checkpoint, tokenizer, specials)) is not None:
        specials["bos"] = start
    needed, called = ("bos", "start") if checkpoint.causal else ("mask", "mask")
    if needed not in specials:
        raise HeadscopeError(
            f"The tokenizer of {checkpoint.name} has no {called} token, which scoring needs.", families.EXAMPLES
        )
    return tokenizer, specials


def _start_token(checkpoint: Checkpoint, tokenizer: Tokenizer, specials: dict[str, int]) -> int | None:
    """The token that stood before a text in training. For many models that is the one that ends the text before.

    A chat tokenizer's end token ends a turn of a conversation instead, so it will not do.
    """
    configured = (checkpoint.config.get("text_config") or checkpoint.config).get("bos_token_id")
    candidates = [configured, specials.get("cls"), specials.get("eos"), tokenizer.token_to_id("<|endoftext|>")]
    names = {token: tokenizer.id_to_token(token) for token in candidates if isinstance(token, int) and token >= 0}
    return specials.get(
        "bos", next((token for token, name in names.items() if name and not _END_OF_TURN.search(name)), None)
    )


def sentence_lengths(checkpoint: Checkpoint, sentences: Sequence[str], *, paired: bool) -> tuple[Ints, int]:
    """Each sentence's tokens, and the most that fit: alone, or `paired` with any other sentence."""
    tokenizer, _ = load_tokenizer(checkpoint)
    lengths = [
        len(encoding)
        for start in range(0, len(sentences), 10_000)
        for encoding in tokenizer.encode_batch_fast(list(sentences[start : start + 10_000]), add_special_tokens=False)
    ]
    if families.is_fast(checkpoint.config):
        longest = ARCHITECTURES[checkpoint.config["model_type"]].room(_config(checkpoint))
    else:
        longest = anatomy_of(skeleton(checkpoint), checkpoint).max_tokens
    room = longest - max(tokenizer.num_special_tokens_to_add(paired), 1)
    return np.array(lengths), room // (1 + paired)


def merge_adapter(model: Any, folder: Path) -> None:
    """Add a PEFT LoRA adapter into the weights. Done here because importing PEFT takes longer than loading a model."""
    try:
        config = json.loads((folder / ADAPTER_CONFIG).read_bytes())
        stored = load_file(folder / ADAPTER_WEIGHTS)
    except (OSError, ValueError, SafetensorError) as error:
        raise HeadscopeError(
            f"The adapter in {folder} is missing or damaged ({error}).", "Restore the study from a backup."
        ) from error
    tensors = {key.removeprefix("base_model.model."): tensor.float() for key, tensor in stored.items()}
    for key, tensor in tensors.items():
        if ".lora_A." in key:
            update = tensors[key.replace(".lora_A.", ".lora_B.")] @ tensor * (config["lora_alpha"] / config["r"])
            weight = model.get_parameter(key.replace(".lora_A.", "."))
            weight.data = weight.data + update
        elif ".lora_B." not in key:
            model.get_parameter(key).data = tensor
