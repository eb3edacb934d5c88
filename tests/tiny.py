"""A model small enough to train in seconds, and a suite that it can learn."""

import functools
import itertools
import re
import socket

from headscope import core
from headscope.core.data import suites

PARADIGMS = ["anaphor_gender_agreement", "npi_present_1", "wh_island"]
ENCODERS = ["bert", "roberta", "xlm-roberta", "distilbert"]
DECODERS = ["gpt2", "llama", "mistral", "qwen2"]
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
    defaults = {
        "suite": "toy",
        "judge": "classifier",
        "method": FAST,
        "recipe": RECIPE,
        "cross_pruning": True,
        "progress": False,
    }
    return core.attribute(name, model=model, **defaults | options)


def save_model(folder, family, seed=0, layers=2, heads=4, labels=None, **settings):
    """A random model of any family, with a tokenizer for the starter suite. `settings` go into its configuration."""
    import torch
    import transformers
    from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES

    tokenizer = _tokenizer(wordpiece=family in ("bert", "distilbert", "electra", "deberta-v2", "ernie"))
    decoder = family not in MODEL_FOR_MASKED_LM_MAPPING_NAMES or settings.get("is_decoder")
    extra = {"num_key_value_heads": heads // 2, "bos_token_id": 0, "eos_token_id": 2} if decoder else {}
    extra |= {"hidden_dim": 64} if family == "distilbert" else {}
    if family not in (*ENCODERS, *DECODERS):
        # Each family has its own names for its sizes, and its own special tokens.
        known = transformers.AutoConfig.for_model(family).to_dict()
        sizes = dict.fromkeys(["ffn_dim", "ffn_hidden_size"], 64) | {"head_dim": 8, "rotary_dim": 4}
        sizes |= dict.fromkeys(["word_embed_proj_dim", "pooler_hidden_size"], 8 * heads)
        sizes |= {"init_std": 0.15, "cls_token_id": tokenizer.cls_token_id, "sep_token_id": tokenizer.sep_token_id}
        extra = {key: value for key, value in (extra | sizes).items() if key in known}
        extra |= {"pad_token_id": tokenizer.pad_token_id, "bos_token_id": None, "eos_token_id": 2}
    usual = {
        "vocab_size": len(tokenizer),
        "hidden_size": 8 * heads,
        "intermediate_size": 64,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "max_position_embeddings": 130,
        "initializer_range": 0.15,
    }
    config = transformers.AutoConfig.for_model(family, **usual | extra | settings)
    torch.manual_seed(seed)
    kind = transformers.AutoModelForCausalLM if decoder else transformers.AutoModelForMaskedLM
    if labels:
        kind, config.id2label = transformers.AutoModelForSequenceClassification, dict(enumerate(labels))
        config.label2id = {label: index for index, label in enumerate(labels)}
    kind.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@functools.cache
def _tokenizer(wordpiece):
    import transformers

    starter = " ".join(core.pairs("starter")[["good", "bad"]].to_numpy().ravel())
    if wordpiece:
        words = sorted(set(re.findall(r"\w+|\S", starter.lower())) | {"##s"})
        vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
        return transformers.BertTokenizer({word: index for index, word in enumerate(vocabulary)})
    empty = transformers.RobertaTokenizer({"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "<mask>": 4}, [])
    return empty.train_new_from_iterator([[starter]], 600, show_progress=False)


def treebank(path, sentences=300):
    """Transitive clauses, some with the object first, with singular and plural nouns."""
    nouns = [("cat", "Sing"), ("dog", "Sing"), ("girls", "Plur"), ("boy", "Sing"), ("books", "Plur"), ("men", "Plur")]
    blocks = []
    clauses = itertools.product(["the", "my", "some"], ["saw", "found", "helped"], nouns, nouns)
    for number, (determiner, verb, subject, thing) in enumerate(itertools.islice(clauses, sentences)):
        first, second = ("obj", "nsubj") if number % 7 == 0 else ("nsubj", "obj")
        words = [
            (determiner, "DET", "_", 2, "det"),
            (subject[0], "NOUN", f"Number={subject[1]}", 3, first),
            (verb, "VERB", "_", 0, "root"),
            (thing[0], "NOUN", f"Number={thing[1]}", 3, second),
        ]
        blocks.append(conllu(words))
    path.write_text("\n".join(blocks), encoding="utf-8")
    return path


def conllu(words):
    return "".join(
        f"{number}\t{form}\t_\t{tag}\t_\t{features}\t{head}\t{relation}\t_\t_\n"
        for number, (form, tag, features, head, relation) in enumerate(words, start=1)
    )


def own_pairs(path, paradigms=PARADIGMS, pairs=12):
    rows = core.pairs("starter", paradigms).groupby("paradigm").head(pairs)
    rows.assign(paradigm="my " + rows["paradigm"], speaker=range(len(rows))).to_csv(path, index=False)
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def closed_address():
    """A loopback address at which nothing listens: no network, as far as a download can tell."""
    return f"http://127.0.0.1:{free_port()}"
