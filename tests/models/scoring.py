from headscope.core.models.general import GeneralNetwork, Shortcuts
from headscope.core.models.judges.likelihood import Likelihood
from headscope.core.models.loading import load_language_model
from headscope.core.models.scorer import ItemScorer

from .plain import FP32


def scorer(judge, items, **options):
    return ItemScorer(judge, [judge.encode(item) for item in items], **options)


def one_order(judge, items, **options):
    return ItemScorer(judge, [judge.encode_one_order(item) for item in items], **options)


def general(checkpoint):
    """A likelihood judge on the general runner, whatever its family."""
    judge = Likelihood(checkpoint, FP32)
    shortcuts = Shortcuts(trees=judge.causal, cache=judge.causal, linear_logits=True)
    judge.network = GeneralNetwork(load_language_model(checkpoint), judge.network.specials, checkpoint, shortcuts)
    judge.network.tune(FP32, onednn=False)
    return judge
