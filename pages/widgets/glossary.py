"""The method's terms and the phenomena, in plain words. All of it is model-written."""

from functools import cache

from headscope.core.data import catalogue
from headscope.core.data.suites import open_suite

from . import text

TERMS = {
    "Minimal pair": "Two sentences that differ in one respect, which makes one of them ungrammatical.",
    "Paradigm": "Many minimal pairs of one construction.",
    "Phenomenon": "A family of paradigms, such as all the island effects.",
    "Layer": "One of the stages that a sentence passes through. Each rewrites the model's description of every word.",
    "Attention head": "A part of a layer that lets each word collect information from others. Head 8.10 is head 10 of "
    "layer 8, and both count from 0.",
    "Judge": "How a model's verdict is read: by a classifier that was taught to pick the grammatical sentence, or by "
    "the likelihood that the untouched model gives each sentence.",
    "Fine-tuning": "Training a finished model a little more, for one task.",
    "Margin": "How strongly the judge prefers the grammatical sentence. Below zero, it is wrong.",
    "Pruning, mask": "Switching heads off; the set of heads that are off.",
    "Coalition": "A set of heads that are on together.",
    "Shapley value": "A head's fair share of the credit: what it adds, averaged over the coalitions that it could "
    "join.",
    "95% interval": "The range of values that the data leave plausible. If it includes zero, there may be no effect.",
    "Seed": "The number that fixes a run's random choices. A result that changes with the seed is partly luck.",
    "Cluster": "Paradigms that rely on much the same heads.",
    "Purity": "The share of paradigms that are in a cluster with mostly their own kind.",
    "UMAP": "A way to draw many-sided things on a flat map, so that similar ones lie close.",
    "Activation": "The list of numbers that describes one word at one layer.",
    "Probe": "A small classifier that tries to read a property, such as being a subject, from activations.",
    "Nullspace projection": "Flattening activations along the one direction that a probe reads, which blinds it.",
    "INLP": "Iterative nullspace projection: train a probe, blind it, and repeat.",
    "LEACE": "The smallest edit that blinds every linear probe at once.",
    "Control": "A comparison that has everything but the supposed cause, such as as many random heads.",
    "Entailment": "A premise entails a hypothesis if it cannot be true without it. NLI is the task of telling.",
    "MNLI, HANS": "Two NLI tests: one of everyday text, and one built to catch models that ignore syntax.",
}


@cache
def html() -> str:
    starter, firsts = open_suite("starter"), {of: name for name, of in reversed(catalogue.paradigms().items())}
    terms = [f"<dt>{text.safe(term)}</dt><dd>{text.safe(meaning)}</dd>" for term, meaning in TERMS.items()]
    phenomena = [
        f"<dt>{text.safe(catalogue.title(name))}</dt><dd>{text.safe(catalogue.description(name))}"
        f"{text.pair(starter.paradigm(firsts[name]).good[0], starter.paradigm(firsts[name]).bad[0])}</dd>"
        for name in catalogue.phenomena()
    ]
    return (
        f"<div class='hs-glossary' tabindex='0'><h2>The method</h2><dl>{''.join(terms)}</dl>"
        f"<h2>The {len(phenomena)} phenomena</h2><dl>{''.join(phenomena)}</dl></div>"
    )
