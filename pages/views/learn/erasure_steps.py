"""The Learn page's steps on erasure. Every answer is computed from the bundled study."""

import numpy as np
import streamlit as st

from headscope.core.erasure import plane
from headscope.core.erasure.erasers import DEFAULT_ERASERS
from headscope.core.figures import erasure
from headscope.core.studies.bundled import SUBJECTHOOD
from headscope.pages.widgets import access, downloads, frame, text, url


def nullspace() -> None:
    study = access.library().erasure(SUBJECTHOOD)
    downloads.about(study)
    layer = study.settings.layers // 2
    rows = study.table("plane").query("layer == @layer")
    labels = rows["label"].to_numpy()
    first, second, last = plane.rounds(rows[["x", "y"]].to_numpy(float), labels)
    stages = {
        "nouns": ("Nouns", first, False, "Each point is a real noun. Subjects and objects lie apart."),
        "probe": ("Probe", first, True, f"A probe draws a line between them, and gets {first.accuracy:.0%} right."),
        "project": (
            "Project",
            second,
            False,
            "Every point slides straight onto that line. The first probe is now blind.",
        ),
        "again": ("Probe again", second, True, f"A new probe uses what is left, and gets {second.accuracy:.0%}."),
        "gone": ("Project again", last, False, f"Nothing is left, and a probe gets {last.accuracy:.0%}."),
    }
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(
            "Another way in is to remove a *concept*, not a part. Inside the model each word is a point in a space of "
            "many dimensions. A **probe** finds a direction that separates subjects from objects. Flatten the space "
            "along it, a **nullspace projection**, and that probe sees nothing. **INLP** repeats this until no probe "
            f"succeeds.\n\nStep through it on two of the dimensions of RoBERTa's layer {layer}."
        )
        accuracy = study.probes().query("layer == @layer")["accuracy"].to_numpy()
        recovered = study.recovery().query("layer == @layer and eraser == 'inlp'").iloc[0]
        text.question(
            "In the real space, is one projection enough?",
            f"No. The first probe gets {accuracy[0]:.0%} and the second still {accuracy[1]:.0%}. After {len(accuracy)} "
            f"projections a linear probe gets {recovered['linear']:.0%}, but one that may draw curves gets "
            f"{recovered['nonlinear']:.0%}.",
        )
        frame.link("Erasure", "See every layer's probes", study=study.name, view="probes")
    with right:
        _, shown, line, words = stages[url.switch("stage", "Stage", {key: each[0] for key, each in stages.items()})]
        reach = float(np.abs(first.points).max() * 1.1)
        figure = erasure.plane(shown.points, labels, ["Subjects", "Objects"], shown.direction if line else None, reach)
        text.finding(words)
        downloads.chart(
            "projection", figure, rows.assign(x=shown.points[:, 0], y=shown.points[:, 1]), f"Layer {layer}. {words}"
        )


def controls() -> None:
    study = access.library().erasure(SUBJECTHOOD)
    downloads.about(study)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(
            "Does *The baker was thanked by the pilots* entail *The pilots thanked the baker*? To know, you need "
            "subjects and objects. Erase them with INLP, and the model gets such pairs wrong more often.\n\nBut the "
            "eraser does other things too. It removes many directions, and it shifts every word by the same amount. "
            "Each **control** does only some of that."
        )
        shown = url.toggle("controls", "Add the controls")
        text.question("Does the orange line show that the model uses subjecthood?", study.conclusion())
        frame.link("Erasure", "See all the erasers", study=study.name)
    with right:
        rows = study.compared("hans-passive", DEFAULT_ERASERS if shown else ["inlp"])
        downloads.chart("passives", erasure.accuracy(rows, "HANS passives"), rows)
