"""A few fixed sentences, and what plain transformers makes of them: the standard that a runner is held to."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from ..ablation import HEADS, NEURONS
from ..arrays import Bools, Floats
from .anatomy import Anatomy
from .gates import Gates
from .network import Network
from .packing import Tokens
from .sequences import Ids, Scored, as_gapped, as_tree
from .tokenizing import encode_pairs, word_numbers

SENTENCES = ("She has left.", "The cats near the door are asleep.", "The cats that we saw were not.")
"""Of different lengths, so that padding counts. The last two begin alike, so that they make a tree."""
_PROMPT = 3
"""So many tokens are read at once before a causal model goes on from its kept keys and values."""


@dataclass(frozen=True)
class Probe:
    """The sentences are scored by the whole model, and then with some parts of every layer off."""

    sequences: Sequence[Tokens]
    texts: Sequence[Ids]
    """For a causal model, the whole sentences."""
    on: Mapping[str, Bools]
    """For each kind of part, `[layers, parts]`."""
    expected: Floats

    def miss(self, network: Network) -> Floats:
        """How far each of a network's log-probabilities, or a classifier's logits, is from the expected one."""
        count = len(self.sequences)
        rows = {kind: np.repeat([np.ones_like(on), on], count, axis=0) for kind, on in self.on.items()}
        sequences, gates = [*self.sequences] * 2, Gates(rows)
        if self.sequences[0].targets:
            found = network.log_probabilities(sequences, gates)
        else:
            with torch.inference_mode():
                state = network.run(sequences, gates)
                found = list(network.classify(state).cpu().numpy()[state.copy_of_row])
        if self.texts:
            text, read = self.texts[-1], network.reader(Gates({kind: on[None] for kind, on in self.on.items()}))
            read(text[:_PROMPT])
            with torch.inference_mode():
                following = network.vocabulary.every_logit(read(text[_PROMPT : _PROMPT + 1])).log_softmax(1)
            found.append(following[:, text[_PROMPT + 1]].cpu().numpy())
        missed: Floats = np.abs(np.concatenate(found) - self.expected)
        return np.nan_to_num(missed, nan=np.inf)

    def has_gradients(self, network: Network) -> bool:
        """Whether a backward pass, which maps and lesions need, gives finite numbers."""
        sequences, device = self.sequences, network.hardware.device
        on = np.ones((len(sequences), *network.shape), bool)
        layers = [torch.ones(on[:, 0].shape, device=device, requires_grad=True) for _ in range(network.shape[0])]
        state = network.run(sequences, Gates({HEADS: on}, traced={HEADS: layers}))
        return all(bool(slope.isfinite().all()) for slope in torch.autograd.grad(state.hidden.float().sum(), layers))


def make_probe(model: Any, anatomy: Anatomy, tokenizer: Tokenizer, specials: Mapping[str, int], causal: bool) -> Probe:
    """From the model as transformers loaded it. It reads one sentence at a time, and parts go off in its weights."""
    texts: list[Ids] = []
    if model.get_output_embeddings() is None:
        sequences = encode_pairs(tokenizer, [(SENTENCES[0], SENTENCES[1]), (SENTENCES[2], SENTENCES[1])], 2**31)
    elif causal:
        texts = [(specials["bos"], *tokenizer.encode(each, add_special_tokens=False).ids) for each in SENTENCES]
        terms = [Scored(ids, (), range(1, len(ids)), 1) for ids in texts]
        sequences = [*as_tree(terms[:1]), *as_tree(terms[1:])]
    else:
        encodings = {sentence: tokenizer.encode(sentence) for sentence in SENTENCES}
        terms = [Scored(tuple(each.ids), word_numbers(each, text), (), 1) for text, each in encodings.items()]
        sequences = [as_gapped(term, specials["mask"], 3)[0] for term in terms]
    layers = np.arange(len(anatomy.outputs[HEADS]))[:, None]
    periods = {HEADS: max(anatomy.counts[HEADS], 2), NEURONS: 32}
    on = {kind: (np.arange(anatomy.counts[kind]) + layers) % period != 1 for kind, period in periods.items()}

    def scores() -> tuple[list[float], list[Tensor]]:
        if not causal:
            return [*_plain_scores(model, sequence) for sequence in sequences], []
        tables = [model(input_ids=torch.tensor([ids]), return_dict=True).logits[0].log_softmax(1) for ids in texts]
        known = {
            ids[: place + 1]: float(table[place - 1, ids[place]])
            for ids, table in zip(texts, tables, strict=True)
            for place in range(1, len(ids))
        }
        return [known[path] for tree in sequences for path in tree.scored_paths()], tables

    with torch.no_grad():
        whole, _ = scores()
        with _edited(model, anatomy, on):
            edited, tables = scores()
    following = [float(tables[-1][_PROMPT, texts[-1][_PROMPT + 1]])] if causal else []
    return Probe(sequences, texts, on, np.array([*whole, *edited, *following], np.float32))


def _plain_scores(model: Any, sequence: Tokens) -> list[float]:
    """A masked model's log-probabilities of the targets, or a classifier's logits."""
    inputs = {"input_ids": torch.tensor([sequence.ids])}
    if getattr(model.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = torch.tensor([sequence.segments])
    logits = model(**inputs, return_dict=True).logits[0]
    if sequence.targets:
        logits = logits.log_softmax(1)[list(sequence.read), [target.token for target in sequence.targets]]
    return [float(each) for each in logits]


@contextmanager
def _edited(model: Any, anatomy: Anatomy, on: Mapping[str, Bools]) -> Iterator[None]:
    """Zero the weights through which the parts that are off write. Afterwards they are exactly as they were."""
    saved = []
    for kind, names in anatomy.outputs.items():
        for name, layer_on in zip(names, on[kind], strict=True):
            module = model.get_submodule(name)
            by_input = module.weight.data.T if isinstance(module, nn.Linear) else module.weight.data
            off = torch.as_tensor(np.repeat(~layer_on, len(by_input) // len(layer_on)))
            saved.append((by_input, off, by_input[off]))
            by_input[off] = 0
    try:
        yield
    finally:
        for by_input, off, weights in reversed(saved):
            by_input[off] = weights


def heads_are_apart(model: Any, anatomy: Anatomy, ids: Ids) -> bool:
    """Whether, in each layer, the slice that is gated as one head depends on that head's attention and on no other's.

    It would not if the model mixed or normalised its heads before the output projection, or laid them out otherwise.
    """
    inputs: list[Tensor] = []
    with ExitStack() as hooks, torch.enable_grad():
        embeddings = model.get_input_embeddings()
        hooks.enter_context(embeddings.register_forward_hook(lambda _, __, x: x.detach().requires_grad_().clone()))
        for name in anatomy.outputs[HEADS]:
            hooks.enter_context(model.get_submodule(name).register_forward_pre_hook(lambda _, x: inputs.append(x[0])))
        attentions = model(input_ids=torch.tensor([ids]), output_attentions=True, return_dict=True).attentions
        heads = anatomy.counts[HEADS]
        if not len(attentions or ()) == len(inputs) == len(anatomy.outputs[HEADS]):
            return False
        for layer, (weights, x) in enumerate(zip(attentions, inputs, strict=True)):
            head = (layer + 1) % heads
            output = x.reshape(len(ids), heads, -1)[:, head].square().sum()
            (slope,) = torch.autograd.grad(output, weights, retain_graph=True, allow_unused=True)
            if slope is None or slope.shape != (1, heads, len(ids), len(ids)):
                return False
            if set(slope[0].flatten(1).any(1).nonzero()[:, 0].tolist()) - {head}:
                return False
    return True
