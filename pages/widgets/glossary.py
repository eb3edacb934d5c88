"""The method's terms and the phenomena, in plain words. All of it is model-written."""

from functools import cache

from headscope.core.analysis.specificity import MARGIN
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
    "Neuron": "One of the thousands of small units in each layer that work on one word at a time. Neuron 8:1532 is "
    "neuron 1532 of layer 8.",
    "Judge": "How a model's verdict is read: by the likelihood that the untouched model gives each sentence, by how it "
    "fills in the words that differ (cloze), or by a classifier that was taught to pick the grammatical sentence.",
    "Fine-tuning": "Training a finished model a little more, for one task.",
    "Margin": MARGIN,
    "Nat": "The unit of the margin. Each nat makes the grammatical sentence 2.7 times as likely as the other.",
    "Coin toss, tie": "In a coin toss the model has no preference, and that counts as half right. In a tie it reads "
    "the two sentences as the same tokens, and that counts as wrong.",
    "One-order accuracy": "A classifier's accuracy when it is shown each pair in one order only, as in the paper. A "
    "mere lean to the first or second position lowers it. Plain accuracy asks in both orders.",
    "Pruning, mask": "Pruning is switching heads or neurons off, and the mask is the set that is off. A part that is "
    "off gives its mean output whatever the sentence, or zero in the paper's experiment.",
    "Lesion, dose": "A lesion is a mask, found by a search, that aims to remove one phenomenon and spare the rest. The "
    "dose is how many of its parts are off.",
    "Contrast": "How much the context changes the model's choice between two forms, as in “the book is/are” and “the "
    "books are/is”. A liking for one form cancels out of it.",
    "Perplexity": "How surprised a model is by ordinary text. It rises when the model becomes less fluent.",
    "Cross-fitting": "Scoring each half of a small paradigm with the heads that the other half chose, so that no pair "
    "tests its own choice.",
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
    "Control": "A comparison that has everything but the supposed cause, such as the same number of random heads.",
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
