"""The Erasure page's views of stored results."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from headscope.core.data import nli
from headscope.core.data.treebank import Concept
from headscope.core.erasure import arguments, conclusion, downstream
from headscope.core.erasure.erasers import ERASERS, title, usual
from headscope.core.figures import erasure as figures
from headscope.core.studies.erasure import ErasureStudy
from headscope.core.studies.erasure import flipped as flipped_pairs
from headscope.pages.widgets import downloads, text, url

MOST_EXAMPLES = 200


def _nothing_scored(study: ErasureStudy) -> bool:
    if not study.scored():
        text.notice("No pairs have been scored under the erasers yet. The probes are ready.")
    return not study.scored()


def pick_erasers(available: Sequence[str]) -> list[str]:
    return url.several("erasers", "Erasers", {name: title(name) for name in available}, usual(available))


def _say_if_sample_shrank(study: ErasureStudy, tasks: Sequence[str], chosen: Sequence[str]) -> None:
    """Erasers are compared on the same pairs, so one that was scored on fewer moves the others' lines."""
    smaller, samples = set(), []
    for task in tasks:
        scored = [name for name in chosen if name in study.scored()[task]]
        sizes = {name: int(study.compared(task, [name])["n"].max()) for name in scored}
        if len(set(sizes.values())) > 1:
            smaller |= {title(name) for name, size in sizes.items() if size < max(sizes.values())}
            shared = study.compared(task, chosen)["n"].max()
            samples.append(f"{shared:,} of {max(sizes.values()):,} in {nli.TASKS[task]}")
    if samples:
        text.notice(
            f"Fewer pairs were scored under {' and '.join(sorted(smaller))}. To compare like with like, every line now "
            f"uses only those pairs ({'; '.join(samples)}), so the other lines have moved."
        )


def losses(study: ErasureStudy) -> None:
    if _nothing_scored(study):
        return
    scored = study.scored()
    conclusion_place = st.container()
    tasks = [task for task in scored if task != "hans"] or ["hans"]
    available = [name for name in ERASERS if all(name in scored[task] for task in tasks)] or scored[tasks[0]]
    chosen = pick_erasers(available)
    # The conclusion rests on the controls, so it waits until they are on show.
    if set(usual(available)) <= set(chosen):
        with conclusion_place:
            text.finding(study.conclusion())
    else:
        with conclusion_place:
            text.caption(f"For the conclusion, show all of these: {'; '.join(map(title, usual(available)))}.")
    with st.container():
        _say_if_sample_shrank(study, tasks, chosen)
    for column, task in zip(st.columns(len(tasks), gap="medium"), tasks, strict=True):
        with column:
            if len(rows := study.compared(task, chosen)):
                downloads.chart(task, figures.accuracy(rows, nli.TASKS[task]), rows)
    text.caption(
        "One layer's output is edited at a time. The dotted line is the unedited model, and bands are paired 95% "
        "intervals. The erasers in a figure are compared on the pairs that all of them were scored on."
    )
    task = url.switch("apart", "Entailed and non-entailed pairs apart", {task: nli.TASKS[task] for task in tasks})
    apart = study.compared(task, chosen, ["label"])
    for column, (label, rows) in zip(st.columns(2, gap="medium"), apart.groupby("label"), strict=False):
        with column:
            downloads.chart(f"{task}-{label}", figures.accuracy(rows, f"{nli.TASKS[task]}, {label}"), rows)
    text.caption("If one side falls as the other rises, the edit has tilted the model toward one answer.")


def probes(study: ErasureStudy) -> None:
    rows, recovery, nouns = study.probes(), study.recovery(), study.table("nouns").iloc[0]
    first, last = (rows[rows["iteration"] == at]["accuracy"] for at in (0, rows["iteration"].max()))
    text.finding(
        f"A probe tells {' from '.join(Concept(study.settings.concept).classes)} nouns up to {first.max():.0%} of the "
        f"time, where word position alone gives {nouns['position_accuracy']:.0%}. The last of INLP's "
        f"{study.settings.classifiers} gets {last.min():.0%} to {last.max():.0%}. Yet after INLP a non-linear probe "
        f"still gets up to {recovery[recovery['eraser'] == 'inlp']['nonlinear'].max():.0%}."
    )
    maps = {"accuracy": "While INLP removes directions", "after_null": "New classifiers, after it has removed all"}
    for column, (name, heading) in zip(st.columns(2, gap="medium"), maps.items(), strict=True):
        with column:
            downloads.chart(name.replace("_", "-"), figures.probes(rows, name, heading), rows)
    text.caption(
        f"Accuracy on {nouns['held_out']:,} nouns from held-out sentences, half of each class, so chance is 50%. On "
        "the left (the paper's Figure 2), classifier n is trained with n directions gone. The paper does not say what "
        "its Figure 3 plots; on the right is a second series, trained the same way on the fully erased activations."
    )
    shown = recovery[recovery["eraser"].isin(["none", *pick_erasers(list(ERASERS))])]
    levels = {"chance": 0.5, "word position alone": nouns["position_accuracy"]}
    kinds = {"linear": "What a fresh linear probe recovers", "nonlinear": "What a fresh non-linear probe recovers"}
    for column, (name, heading) in zip(st.columns(2, gap="medium"), kinds.items(), strict=True):
        with column:
            figure = figures.by_layer(shown, name, heading, "Accuracy", levels, 380).update_yaxes(range=[0.44, 1])
            downloads.chart(name, figure, recovery)


def subcases(study: ErasureStudy) -> None:
    scored = study.scored()
    if "hans" not in scored:
        text.notice("This study has not scored HANS's other subcases. A new one can, with the task `hans`.")
        return
    eraser = url.switch("eraser", "Eraser", {name: title(name) for name in scored["hans"]})
    rows = study.compared("hans", [eraser], ["subcase"])
    if eraser in scored.get("hans-passive", ()):
        passives = study.compared("hans-passive", [eraser], ["subcase"])
        rows = pd.concat([passives[passives["layer"].isin(rows["layer"])], rows])
    text.caption(
        "Change in accuracy, in points. If passives were special, only their two rows would turn blue. The second "
        f"letter of a name is e for entailed and n for non-entailed. The other subcases have {rows['n'].min()} pairs "
        "or so each, so read only large changes."
    )
    downloads.chart("subcases", figures.subcases(rows, f"Each HANS subcase under {title(eraser)}"), rows)


def flipped(study: ErasureStudy) -> None:
    if _nothing_scored(study):
        return
    scored = study.scored()
    columns = st.columns([2, 2, 4], gap="medium")
    with columns[0]:
        task = url.select("task", "Task", {name: nli.TASKS[name] for name in scored}, "mnli")
    with columns[1]:
        eraser = url.select("eraser", "Eraser", {name: title(name) for name in scored[task]})
    curve = study.compared(task, [eraser])
    with columns[2]:
        layer = url.among("layer", "Layer", curve["layer"].tolist(), int(conclusion.worst(curve)["layer"]))
    answers = study.under(task, eraser, layer)
    changed = answers[answers["lost"] | answers["gained"]]
    words = f"Of {len(answers):,} pairs, {changed['lost'].sum():,} turned wrong and {changed['gained'].sum():,} right."
    if task == "mnli" and len(changed):
        marked = downstream.involves_arguments(changed)
        words += (
            f" Of these flips, {marked.mean():.0%} ({marked.sum():,} of {len(marked):,}) involve a passive or swapped "
            f"arguments; of all pairs, {downstream.involves_arguments(answers).mean():.0%} do."
        )
    text.finding(words)
    if task == "mnli":
        text.caption(f"{arguments.RULE} The paper's figure, by inspection, is that about 40% involve subjecthood.")
    if len(changed) and _has_sentences(task):
        rows = flipped_pairs(answers)
        wrong = url.switch("pairs", "Pairs", {"lost": "Turned wrong", "gained": "Turned right"}) == "lost"
        _examples(rows[rows["lost"] == wrong])
        downloads.save("flips", rows)


def _has_sentences(task: str) -> bool:
    if nli.at_hand(task):
        return True
    text.notice(f"Reading the pairs needs the {task[:4].upper()} corpus, which is not on this machine.")
    return st.button("Download it")


def _examples(rows: pd.DataFrame) -> None:
    text.table(
        ["Premise", "Hypothesis", "Right answer", "The model's", ""],
        [
            (
                row["premise"],
                row["hypothesis"],
                row["gold"],
                text.tag(f"{row['baseline']} → {row['prediction']}", "warm" if row["lost"] else "cool"),
                ", ".join(mark for mark in ("passive", "swapped") if row[mark]),
            )
            for row in rows.head(MOST_EXAMPLES).to_dict("records")
        ],
        tall=True,
    )
    if len(rows) > MOST_EXAMPLES:
        text.caption(f"These are the first {MOST_EXAMPLES}. The saved file has all {len(rows):,}.")
