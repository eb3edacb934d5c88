"""A model small enough to train in seconds, and a suite that it can learn."""

import itertools
import re
import socket

from headscope import core
from headscope.core.data import suites

PARADIGMS = ["anaphor_gender_agreement", "npi_present_1", "wh_island"]
FAST = core.Fast(least=300, most=600)
RECIPE = core.Recipe(steps=150, learning_rate=0.01, rank=4, alpha=8)


class Toy(suites.Suite):
    """Each bad sentence ends in a word that no good one has."""

    name = title = hash = "toy"

    def __init__(self):
        super().__init__()
        self.phenomena = {name: self.phenomena[name] for name in PARADIGMS}

    def _pairs(self, paradigm):
        wrong = ["himself", "ever", "who"][PARADIGMS.index(paradigm)]
        words = [["the", "a", "this", "that", "my"], ["", "old", "new", "little"], ["cat", "dog", "girl", "boy"]]
        starts = [" ".join(filter(None, each)) for each in itertools.product(*words, ["saw", "likes", "found"])]
        return [(f"{start} it .", f"{start} {wrong} .") for start in starts]


def register(setitem):
    setitem(suites.SUITES, "toy", Toy)


def attribute(name, model, **options):
    defaults = {"suite": "toy", "method": FAST, "recipe": RECIPE, "cross_pruning": True, "progress": False}
    return core.attribute(name, model=model, **defaults | options)


def save_model(folder, family, seed=0, layers=2, heads=4):
    import torch
    import transformers

    starter = " ".join(core.pairs("starter")[["good", "bad"]].to_numpy().ravel())
    words = sorted(set(re.findall(r"\w+|\S", starter.lower())) | {"##s"})
    if family == "bert":
        vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
        tokenizer = transformers.BertTokenizer({word: index for index, word in enumerate(vocabulary)})
    else:
        empty = transformers.RobertaTokenizer({"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "<mask>": 4}, [])
        tokenizer = empty.train_new_from_iterator([[starter]], 600, show_progress=False)
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        hidden_size=8 * heads,
        intermediate_size=64,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        max_position_embeddings=130,
        initializer_range=0.15,
    )
    torch.manual_seed(seed)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def closed_address():
    """A loopback address at which nothing listens: no network, as far as a download can tell."""
    return f"http://127.0.0.1:{free_port()}"
