"""What a model's config.json says about it. For all but rare models, reading this imports no torch."""

from collections.abc import Mapping
from typing import Any

lazy from transformers import AutoConfig
lazy from transformers.models.auto import modeling_auto

from ..errors import HeadscopeError

type Config = Mapping[str, Any]

FAST_MASKED = ("bert", "roberta", "xlm-roberta", "distilbert")
FAST_CAUSAL = ("gpt2", "gpt_neox", "llama", "mistral", "qwen2")
"""The model types that the fast runner knows."""
EXAMPLES = "Choose a causal or masked language model such as EleutherAI/pythia-160m or google-bert/bert-base-cased."

_LAYER_KEYS = ("num_hidden_layers", "n_layer", "n_layers", "num_layers")
_HEAD_KEYS = ("num_attention_heads", "n_head", "n_heads", "num_heads", "attention_heads")


def unsupported(name: str, config: Config, reason: str) -> HeadscopeError:
    """The refusal of a model, by its name and its family's."""
    return HeadscopeError(f"{name} (of type {config.get('model_type')!r}) cannot be studied: {reason}.", EXAMPLES)


def is_fast(config: Config) -> bool:
    """Whether the fast runner knows this family, and this variant of it."""
    if config.get("model_type") in FAST_MASKED:
        return not config.get("is_decoder")
    usual_scaling = config.get("scale_attn_weights", True) and not config.get("scale_attn_by_inverse_layer_idx")
    return config.get("model_type") in FAST_CAUSAL and bool(usual_scaling)


def is_causal(name: str, config: Config) -> bool:
    """Whether the model reads from left to right. If not, it is a masked model."""
    family, classes = config.get("model_type"), [str(each) for each in config.get("architectures") or []]
    if config.get("is_encoder_decoder"):
        raise unsupported(name, config, "it is an encoder with a decoder, as for translation")
    # These two settings turn a family like BERT's into a left-to-right one.
    if family in FAST_CAUSAL or config.get("is_decoder") or config.get("causal"):
        return True
    if family in FAST_MASKED or any(each.endswith("ForMaskedLM") for each in classes):
        return False
    if any(each.endswith("ForCausalLM") for each in classes):
        return True
    if family in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        return False
    if family in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES:
        return True
    raise unsupported(name, config, "the transformers library has no causal or masked language model of that type")


def shape(name: str, config: Config) -> tuple[int, int]:
    """Layers, and heads in each."""
    text = config.get("text_config") or config
    layers, heads = (next((text[key] for key in keys if key in text), None) for keys in (_LAYER_KEYS, _HEAD_KEYS))
    if layers is None or heads is None:
        layers, heads = _shape_with_defaults(config)
    if not (isinstance(layers, int) and isinstance(heads, int) and layers > 0 and heads > 0):
        raise unsupported(name, config, "its config.json gives no number of layers, or of attention heads in a layer")
    return layers, heads


def _shape_with_defaults(config: Config) -> tuple[object, object]:
    """Some config.json files leave out what is usual in their family, or have names of their own for it."""
    try:
        text = AutoConfig.for_model(**config).get_text_config()
        return text.num_hidden_layers, text.num_attention_heads
    except Exception:  # Each family validates its settings in its own way.
        return None, None


def refuse_unsupported(name: str, config: Config) -> None:
    """Refuse whatever the configuration alone shows to be unusable."""
    if config.get("quantization_config") or config.get("quantization"):
        raise HeadscopeError(
            f"{name} is quantised: its weights are compressed in a way that Headscope cannot compute with.",
            "Choose the full-precision model that it was made from.",
        )
    positions = config.get("position_embedding_type") or "absolute"
    if str(positions).startswith("relative_key"):
        # transformers 5 loads such a model as if its positions were absolute, and says nothing.
        raise unsupported(
            name, config, f"transformers no longer computes its relative position embeddings ({positions})"
        )
    is_causal(name, config)
    shape(name, config)
