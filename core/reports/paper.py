"""The manual's page on which of the papers' claims hold."""

from ..analysis.clusters import RUNS
from ..analysis.scaling import SCALINGS
from ..studies.library import Library
from . import erasure_claims, head_claims
from .claim import Claim

_START = """# The paper and this run

Each paper's claims, beside the same figures from the bundled studies. The rules are Headscope's reading of each claim.
The Clusters and Erasure pages compute the same tables.

## Shapley head values

Fekete and Bjerva, *Linguistically Grounded Analysis of Language Models using Shapley Head Values*, with the paper's
scaling and k = 10, in the studies `bert-paper` and `roberta-paper`. These differ from the paper's in
[training and smoothing](methods.md), and prune on minimal pairs that did not choose the heads."""
_ERASURE = """
## Subjecthood erasure

Shah, *Do large language models use grammar to solve natural language tasks?* The paper does not give its classifiers'
settings, or say which tokens it edits; [Erasure](erasure.md) says what is done here."""


def _listed(claims: list[Claim]) -> list[str]:
    return [
        f"\n### {each.claim}\n\n**{each.verdict}.** Rule: {each.rule}.\n\n"
        f"- The paper: {each.paper}.\n- This run: {each.here}."
        for each in claims
    ]


def document(library: Library) -> str:
    lines = [_START, *_listed(head_claims.claims(library)), "\n### Purity against the 13 phenomena\n"]
    lines.append(f"At k = 10: the mean and standard deviation over {RUNS} k-means seeds, by [scaling](clusters.md).\n")
    lines += ["| Study | " + " | ".join(f"`{name}`" for name in SCALINGS) + " |", "| --- " * (len(SCALINGS) + 1) + "|"]
    for study, rows in head_claims.purity_by_scaling(library).groupby("study", sort=False):
        cells = (f"{purity:.3f} ± {sd:.3f}" for purity, sd in zip(rows["purity"], rows["sd"], strict=True))
        lines.append(f"| `{study}` | {' | '.join(cells)} |")
    return "\n".join([*lines, _ERASURE, *_listed(erasure_claims.claims(library))])


if __name__ == "__main__":
    print(document(Library.usual()))
