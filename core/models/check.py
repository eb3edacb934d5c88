"""The check on loading: which runner, device and precision can be shown to give a model's own numbers."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer

from ..errors import HeadscopeError
from ..progress import note
from ..seeds import digest
from ..store import answers
from . import families, linear
from .anatomy import anatomy_of
from .checkpoints import Checkpoint
from .fast import FastNetwork
from .general import GeneralNetwork, Shortcuts, has_linear_logits
from .hardware import PLAINEST, Hardware, is_out_of_memory
from .network import Network
from .probe import Probe, heads_are_apart, make_probe

TOLERANCE = {"fp32": 0.001, "bf16": 0.06}
"""How far from plain transformers a runner's log-probabilities may be on average, in nats.

No single one may be more than ten times as far. In bf16, BERT, RoBERTa and GPT-2 miss by 0.01 to 0.03, and small
Pythia models by 0.1 to 0.2, which is as much as many margins.
"""


@dataclass(frozen=True)
class Source:
    """A model to be run."""

    checkpoint: Checkpoint
    tokenizer: Tokenizer
    specials: Mapping[str, int]
    load: Callable[[], Any]
    """Gives the transformers model, with the same weights each time."""
    variant: str
    """Tells apart the models that are made from one checkpoint: with which head, and which adapter."""


@dataclass(frozen=True)
class Setup:
    """A way to run a model that has passed the check."""

    shortcuts: Shortcuts | None
    """Of the general runner; None for the fast one."""
    hardware: Hardware = PLAINEST
    onednn: bool = False
    notes: tuple[str, ...] = ()

    def untuned(self, model: Any, source: Source) -> Network:
        if self.shortcuts is None:
            return FastNetwork(model, source.specials)
        return GeneralNetwork(model, source.specials, source.checkpoint, self.shortcuts)

    def build(self, model: Any, source: Source) -> Network:
        network = self.untuned(model, source)
        network.tune(self.hardware, self.onednn)
        return network


def checked(source: Source, hardware: Hardware) -> tuple[Network, Setup]:
    """The model, ready to run in the first way that agrees with plain transformers. One that has none is refused."""
    key = digest(
        "check",
        source.checkpoint.stamp,
        source.checkpoint.hash_files(),
        source.variant,
        hardware.describe(),
        str(linear.usable(hardware)),
        _versions(),
    )
    # The caller may be in inference mode, whose tensors could never be used for gradients.
    with torch.inference_mode(False):
        network, setup = _as_remembered(source, key) or _check(source, hardware, key)
    network.notes = setup.notes
    for text in setup.notes:
        note(text)
    return network, setup


def _as_remembered(source: Source, key: str) -> tuple[Network, Setup] | None:
    # Where the entry is damaged, or the device has no room today, the check is simply made again.
    with suppress(ValueError, TypeError, KeyError, RuntimeError):
        stored = json.loads(answers.recall(key) or b"")
        shortcuts = stored["shortcuts"] and Shortcuts(**stored["shortcuts"])
        setup = Setup(shortcuts, Hardware(**stored["hardware"]), stored["onednn"], tuple(stored["notes"]))
        return setup.build(source.load(), source), setup
    return None


def _check(source: Source, hardware: Hardware, key: str) -> tuple[Network, Setup]:
    """First the runner, strictly and in fp32, so that no fault can hide in rounding. Then the hardware."""
    name = source.checkpoint.name
    network: Network | None
    network, setup, probe = _choose_runner(source)
    ways = [(each, linear.usable(each)) for each in (hardware, replace(hardware, precision="fp32"), PLAINEST)]
    trouble, lasting = "", True
    for candidate, onednn in dict.fromkeys([*ways, (PLAINEST, False)]):
        network = network or setup.untuned(source.load(), source)
        try:
            network.tune(candidate, onednn)
            if not (fault := _fault(probe, network, backward=candidate.device != "cpu")):
                break
        except Exception as error:  # A device may lack any operation, and says so in its own way.
            fault, lasting = _failure(error), lasting and not is_out_of_memory(error)
        trouble, network = trouble or fault, None
    if network is None:
        raise families.unsupported(name, source.checkpoint.config, f"on this machine {trouble}")
    notes = setup.notes
    if trouble:
        used = f"on the {candidate.device} in {candidate.precision}" if candidate != hardware else "without oneDNN"
        notes += (f"{name} runs {used}, because on the {hardware.device} in {hardware.precision} {trouble}.",)
    setup = Setup(setup.shortcuts, candidate, onednn, notes)
    if lasting:
        answers.remember(key, json.dumps(asdict(setup)).encode())
    return network, setup


def _choose_runner(source: Source) -> tuple[Network, Setup, Probe]:
    checkpoint, model, notes = source.checkpoint, source.load(), tuple[str, ...]()
    anatomy = anatomy_of(model, checkpoint)

    def refused(reason: str) -> HeadscopeError:
        return families.unsupported(checkpoint.name, checkpoint.config, reason)

    def attempt(setup: Setup) -> Network | str:
        try:
            network = setup.build(model, source)
            return _fault(probe, network, backward=False) or network
        except Exception as error:  # An unknown family may fail in any way.
            return _failure(error)

    try:
        probe = make_probe(model, anatomy, source.tokenizer, source.specials, checkpoint.causal)
    except Exception as error:
        raise refused(f"on a plain sentence {_failure(error)}") from error
    if families.is_fast(checkpoint.config):
        if not isinstance(result := attempt(setup := Setup(None)), str):
            return result, setup, probe
        notes = (f"{checkpoint.name} runs through the slower general runner, because in the fast one {result}.",)
    try:
        apart = heads_are_apart(model, anatomy, probe.sequences[0].ids)
        linear_logits = has_linear_logits(model)
    except Exception as error:
        raise refused(f"when its heads were traced {_failure(error)}") from error
    if not apart:
        raise refused("its heads' outputs cannot be told apart, so they cannot be switched off one by one")
    # That trees work is only shown by sentences that the tokenizer really makes into one.
    forks = any(sequence.forks for sequence in probe.sequences)
    for keeps in dict.fromkeys([checkpoint.causal, False]):
        for trees in dict.fromkeys([forks, False]):
            setup = Setup(Shortcuts(trees, keeps, linear_logits), notes=notes)
            if not isinstance(result := attempt(setup), str):
                return result, setup, probe
    raise refused(f"when its heads were switched off {result}")


def _fault(probe: Probe, network: Network, *, backward: bool) -> str:
    """What is wrong with a network's numbers, if anything."""
    miss = probe.miss(network)
    if max(miss.mean(), miss.max() / 10) > TOLERANCE[network.hardware.precision]:
        return f"its scores differed from those of plain transformers by up to {miss.max():.2g}"
    if backward and not probe.has_gradients(network):
        return "its gradients were not finite"
    return ""


def _failure(error: Exception) -> str:
    if is_out_of_memory(error):
        return "the memory ran out"
    return f"it failed ({type(error).__name__}: {str(error).strip().partition(chr(10))[0][:120]})"


@cache
def _versions() -> str:
    """Of all the code that a passed check vouches for."""
    own = sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
    return f"{torch.__version__} {transformers.__version__} {own.hexdigest()}"
