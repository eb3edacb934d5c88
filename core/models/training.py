"""LoRA training of the pair classifier. The base weights, biases included, never change."""

import json
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from safetensors.torch import load, save

from ..arrays import Ints
from ..seeds import generator
from .checkpoints import ADAPTER_CONFIG, ADAPTER_WEIGHTS, Checkpoint
from .hardware import Hardware
from .loading import load_pair_model, load_tokenizer
from .network import Network
from .recipe import Recipe
from .tokenizing import encode_pairs


class Trainer:
    """Learns which of two sentences is grammatical: label 0 for the first, 1 for the second.

    The batch and the dropout of each step follow from the seed, so a run that is restored from a snapshot
    continues exactly as it would have.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        hardware: Hardware,
        pairs: Sequence[tuple[str, str]],
        labels: Sequence[int],
        recipe: Recipe,
        seed: int,
    ) -> None:
        self.recipe, self.seed, self.name = recipe, seed, checkpoint.name
        self.step, self.steps = 0, recipe.steps_for(len(pairs))
        torch.manual_seed(seed)
        parts, fresh = load_pair_model(checkpoint)
        model = parts.model
        self.config = LoraConfig(
            task_type="SEQ_CLS",
            r=recipe.rank,
            lora_alpha=recipe.alpha,
            lora_dropout=recipe.dropout,
            target_modules=list(parts.adapted),
            modules_to_save=["pooler"] if any("pooler." in key for key in fresh) else None,
        )
        self.peft = get_peft_model(model, self.config)
        self.network = Network(parts, hardware)
        model.train()
        self.trained = {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}
        self.optimiser = torch.optim.AdamW(self.trained.values(), weight_decay=0.0, fused=True)
        self.sequences = encode_pairs(load_tokenizer(checkpoint)[0], pairs, parts.max_tokens)
        self.labels = np.asarray(labels)
        self._by_label = [np.flatnonzero(self.labels == label) for label in (0, 1)]

    def advance(self) -> float:
        """Take one step; return the batch's accuracy before it."""
        torch.manual_seed(int(generator("dropout", self.seed, self.step).integers(2**62)))
        rows = sorted(self._batch(), key=lambda row: len(self.sequences[row].ids))
        state = self.network.run([self.sequences[row] for row in rows])
        logits = self.network.parts.classify(state.hidden.float())[state.layout.tensor(state.copy_of_row)]
        labels = torch.as_tensor(self.labels[rows], dtype=torch.long, device=logits.device)
        torch.nn.functional.cross_entropy(logits, labels).backward()
        torch.nn.utils.clip_grad_norm_(self.trained.values(), 1.0)
        self.optimiser.param_groups[0]["lr"] = self.recipe.rate(self.step, self.steps)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.step += 1
        return float((logits.argmax(-1) == labels).float().mean())

    def _batch(self) -> list[int]:
        """As many examples of one label as of the other, so that no step is spent on guessing the commoner one."""
        half = self.recipe.batch // 2
        return [
            int(rows[_shuffled(len(rows), self.seed, label, place // len(rows))[place % len(rows)]])
            for label, rows in enumerate(self._by_label)
            for place in range(self.step * half, (self.step + 1) * half)
        ]

    def snapshot(self) -> bytes:
        tensors = {"step": torch.tensor(self.step)}
        for name, parameter in self.trained.items():
            tensors[name] = parameter.data
            tensors |= {f"{name}/{key}": value for key, value in self.optimiser.state[parameter].items()}
        return save(tensors)

    def restore(self, snapshot: bytes) -> None:
        tensors = load(snapshot)
        self.step = int(tensors["step"])
        for name, parameter in self.trained.items():
            parameter.data.copy_(tensors[name])
            self.optimiser.state[parameter] = {
                key: tensors[f"{name}/{key}"].to(parameter.device, copy=True)
                for key in ("step", "exp_avg", "exp_avg_sq")
            }

    def adapter(self) -> dict[str, bytes]:
        """The files of a standard PEFT adapter, in fp16. The weights come last, as they mark it as finished."""
        config = self.config.to_dict() | {"base_model_name_or_path": self.name, "inference_mode": True}
        tensors = get_peft_model_state_dict(self.peft, save_embedding_layers=False)
        return {
            ADAPTER_CONFIG: json.dumps(config, indent=1, default=sorted).encode(),
            ADAPTER_WEIGHTS: save({key: tensor.half() for key, tensor in tensors.items()}),
        }


@lru_cache(maxsize=4)
def _shuffled(size: int, seed: int, label: int, epoch: int) -> Ints:
    return generator("training", seed, label, epoch).permutation(size)
