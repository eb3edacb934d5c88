"""Headscope's Python API. Import it as `headscope.core`."""

from .api.erasure import entail, probe
from .api.languages import transfer
from .api.lesions import lesion, neuron
from .api.library import delete, export, export_study, import_study, open_study, rename, report, share, studies
from .api.listening import generate, profile
from .api.making import attribute, cross_prune, erase, pairs, read_suite, resume, retrain
from .api.pruning import attention, choose_heads, deciding_heads, judge_pair, place, prune
from .api.scoring import score
from .errors import HeadscopeError
from .models.recipe import Recipe
from .shapley.fast import Fast
from .shapley.permutation import Permutation
from .studies.study import Study

__all__ = [
    "Fast",
    "HeadscopeError",
    "Permutation",
    "Recipe",
    "Study",
    "attention",
    "attribute",
    "choose_heads",
    "cross_prune",
    "deciding_heads",
    "delete",
    "entail",
    "erase",
    "export",
    "export_study",
    "generate",
    "import_study",
    "judge_pair",
    "lesion",
    "neuron",
    "open_study",
    "pairs",
    "place",
    "probe",
    "profile",
    "prune",
    "read_suite",
    "rename",
    "report",
    "resume",
    "retrain",
    "score",
    "share",
    "studies",
    "transfer",
]
