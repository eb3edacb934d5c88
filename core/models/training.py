"""LoRA training of the pair classifier. The base weights, biases included, never change."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from safetensors import SafetensorError
from safetensors.torch import load, save

from ..arrays import Ints
from ..errors import HeadscopeError
from ..seeds import generator
from .check import Source, checked
from .checkpoints import ADAPTER_CONFIG, ADAPTER_WEIGHTS, Checkpoint
from .hardware import Hardware
from .loading import load_pair_model, load_tokenizer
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
        tokenizer, specials = load_tokenizer(checkpoint)

        def load_seeded() -> tuple[Any, set[str]]:
            torch.manual_seed(seed)
            return load_pair_model(checkpoint)

        source = Source(checkpoint, tokenizer, specials, lambda: load_seeded()[0], "untrained classifier")
        # The model that was checked has been laid out for the hardware, and can no longer take an adapter.
        setup = checked(source, hardware)[1]
        model, fresh = load_seeded()
        self.network = setup.untuned(model, source)
        self.config = LoraConfig(
            task_type="SEQ_CLS",
            r=recipe.rank,
            lora_alpha=recipe.alpha,
            lora_dropout=recipe.dropout,
            target_modules=list(self.network.adapted),
            modules_to_save=_fresh_modules(fresh) or None,
        )
        self.peft = get_peft_model(model, self.config)
        self.network.tune(setup.hardware, setup.onednn)
        model.train()
        self.trained = {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}
        self.optimiser = torch.optim.AdamW(self.trained.values(), weight_decay=0.0, fused=True)
        self.sequences = encode_pairs(tokenizer, pairs, self.network.max_tokens)
        self.labels = np.asarray(labels)
        self._by_label = [np.flatnonzero(self.labels == label) for label in (0, 1)]

    def advance(self) -> float:
        """Take one step; return the batch's accuracy before it."""
        torch.manual_seed(int(generator("dropout", self.seed, self.step).integers(2**62)))
        rows = sorted(self._batch(), key=lambda row: len(self.sequences[row].ids))
        state = self.network.run([self.sequences[row] for row in rows])
        logits = self.network.classify(state)[state.layout.tensor(state.copy_of_row)]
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
        """A damaged snapshot is refused whole, and leaves the trainer as it was."""
        damaged = HeadscopeError(
            "The checkpoint that training saved is damaged, or belongs to another model or recipe.",
            "Delete it, and training will start again from the first step.",
        )
        try:
            tensors = load(snapshot)
        except SafetensorError as error:
            raise damaged from error
        shapes = {"step": torch.Size()}
        for name, parameter in self.trained.items():
            shapes |= dict.fromkeys([name, f"{name}/exp_avg", f"{name}/exp_avg_sq"], parameter.shape)
            shapes[f"{name}/step"] = torch.Size()
        if shapes != {name: tensor.shape for name, tensor in tensors.items()}:
            raise damaged
        if not 0 <= tensors["step"] <= self.steps or not all(each.isfinite().all() for each in tensors.values()):
            raise damaged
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


def _fresh_modules(fresh: set[str]) -> list[str]:
    """Those that the checkpoint lacks and that must be trained and kept. PEFT sees to the classifier by itself."""
    found = {"pooler" if "pooler." in key else key.partition(".")[0] for key in fresh}
    return sorted(name for name in found if not name.endswith("classifier"))


@lru_cache(maxsize=4)
def _shuffled(size: int, seed: int, label: int, epoch: int) -> Ints:
    return generator("training", seed, label, epoch).permutation(size)
