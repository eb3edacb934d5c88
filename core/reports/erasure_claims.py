"""What the subjecthood paper (Shah) claims, beside the same figure from the bundled study."""

import pandas as pd

from ..analysis.maps import Z
from ..erasure import conclusion, downstream
from ..studies.bundled import SUBJECTHOOD
from ..studies.library import Library
from .claim import Claim


def claims(library: Library) -> list[Claim]:
    study = library.erasure(SUBJECTHOOD)
    probes = study.probes().pivot(index="iteration", columns="layer", values="accuracy")
    mnli = study.compared("mnli", ["inlp"])
    passives = study.compared("hans-passive", ["inlp", "inlp-centred", "random", "leace"])
    answers = study.answers().query("task == 'mnli' and eraser == 'inlp'")
    return [
        _middle(probes),
        _falls(probes),
        _mnli(mnli),
        _passives(passives.query("eraser == 'inlp'")),
        _errors(answers),
        _use(passives),
    ]


def _middle(probes: pd.DataFrame) -> Claim:
    first = probes.iloc[0]
    best = int(first.argmax())
    return Claim(
        "Subjects and objects are told apart best in the middle layers",
        "Shown as a heatmap (Figure 2)",
        f"{first.iloc[0]:.3f} at the first layer, {first.max():.3f} at layer {best}, {first.iloc[-1]:.3f} at the last",
        "The best layer is in the middle third",
        len(first) / 3 <= best < 2 * len(first) / 3,
    )


def _falls(probes: pd.DataFrame) -> Claim:
    rise = probes.diff().max().max()
    last = probes.iloc[-1]
    return Claim(
        "Accuracy falls with each classifier, until subjecthood is gone",
        "Shown as heatmaps (Figures 2 and 3)",
        f"The last classifier scores {last.min():.3f} to {last.max():.3f}; "
        f"none beats the one before it by more than {rise:.3f}",
        "At every layer the last is within 0.10 of chance, and none gains 0.05, which noise on 1,600 nouns can reach",
        bool(rise < 0.05 and last.max() <= 0.6),
    )


def _mnli(rows: pd.DataFrame) -> Claim:
    worst, beyond = conclusion.worst(rows), (rows["delta"].abs().round(9) > 0.02).sum()
    return Claim(
        "MNLI is not hurt",
        "Within 2 points of the unedited model at every layer (Figure 4)",
        f"From {worst['baseline']:.3f} on {worst['n']:,} pairs, INLP moves it by over 2 points at {beyond} layers, "
        f"and down to {worst['accuracy']:.3f} at layer {worst['layer']}",
        "No layer moves by over 2 points",
        not beyond,
    )


def _passives(rows: pd.DataFrame) -> Claim:
    worst, (six, nine) = conclusion.worst(rows), ((rows["delta"].round(9) < -drop).sum() for drop in (0.06, 0.09))
    return Claim(
        "HANS passives are hurt",
        "Down by over 6 points at six layers, and over 9 at three (Figure 5)",
        f"From {worst['baseline']:.3f} on {worst['n']:,} pairs, down by over 6 points at {six} layers and over 9 at "
        f"{nine}; lowest {worst['accuracy']:.3f}, at layer {worst['layer']}",
        "At least as many layers fall as far",
        bool(six >= 6 and nine >= 3),
    )


def _errors(answers: pd.DataFrame) -> Claim:
    everywhere = downstream.involves_arguments(answers).mean()
    lost = downstream.involves_arguments(answers[answers["lost"]])
    pairs = answers["row"][answers["lost"]].nunique()
    return Claim(
        "Many of the MNLI errors involve subjecthood",
        "About 40%, by inspection, with no figure for all pairs",
        f"By Headscope's rule, {lost.mean():.0%} of the {len(lost):,} answers that INLP loses over all layers have a "
        f"passive or swapped arguments, as do {everywhere:.0%} of all pairs",
        "The share is at least 30%, and clearly above that among all pairs",
        bool(lost.mean() >= 0.3 and lost.mean() - everywhere > Z * (everywhere * (1 - everywhere) / pairs) ** 0.5),
    )


def _use(passives: pd.DataFrame) -> Claim:
    losses = {name: conclusion.total_loss(rows) for name, rows in passives.groupby("eraser")}
    centred, random, leace = (losses[name] / losses["inlp"] for name in ("inlp-centred", "random", "leace"))
    return Claim(
        "The loss on passives shows that the model uses subjecthood",
        "The paper's conclusion, with no control",
        f"Summed over layers, {centred:.0%} of INLP's loss remains with the mean kept, {leace:.0%} with LEACE, and "
        f"{random:.0%} with random directions",
        "At least half remains under both other erasers, and less than half under random directions",
        bool(min(centred, leace) >= 0.5 > random),
    )
