"""Headscope's Python API. Import it as `headscope.core`."""

from .api import attention, attribute, choose_heads, deciding_heads, export, judge_pair, pairs, prune, studies
from .errors import HeadscopeError
from .models.recipe import Recipe
from .shapley.fast import Fast
from .shapley.permutation import Permutation
from .store.study import Study, open_study

__all__ = [
    "Fast",
    "HeadscopeError",
    "Permutation",
    "Recipe",
    "Study",
    "attention",
    "attribute",
    "choose_heads",
    "deciding_heads",
    "export",
    "judge_pair",
    "open_study",
    "pairs",
    "prune",
    "studies",
]
