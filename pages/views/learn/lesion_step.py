"""The Learn page's step on lesions. Every answer is computed from the bundled study's."""

import streamlit as st

from headscope.core.data.catalogue import title
from headscope.core.figures import lesions as figures
from headscope.core.lesions import tables
from headscope.core.lesions.lesion import Lesion
from headscope.core.serving import lesson
from headscope.core.studies.bundled import LESSON
from headscope.core.studies.lesions import Shelf
from headscope.pages.widgets import access, downloads, frame, text, url


def lesions() -> None:
    study = access.library().heads(LESSON)
    shelf = Shelf.of(access.library(), study)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown(
            "Heads are large, and most have several jobs. Each layer also has thousands of small units, called "
            "**neurons**. A search can pick those that one phenomenon needs and the others do not. Switching them off "
            "makes a **lesion**, a little as a stroke can take one ability and leave the rest.\n\nThe more of its "
            "neurons are off, the higher the **dose**. **Perplexity**, the model's surprise at ordinary text, shows "
            "whether it stays fluent."
        )
        options = {name: title(name) for name in shelf.names() if shelf.is_bundled(name)} or {lesson.LESION: ""}
        lesion = shelf.get(url.select("lesion", "Phenomenon to remove", options, lesson.LESION))
        downloads.about(study, lesion.name)
        text.question(
            f"With {lesion.size} {lesion.kind} off, accuracy goes from {lesion.accuracy.before:.0%} to "
            f"{lesion.accuracy.after:.0%}. Has the model lost this piece of grammar?",
            _answer(lesion),
        )
        frame.link("Pruning", "Set the dose on the real model", **frame.of_lesion(study, lesion))
        frame.link("Pruning", "Compare all the lesions", study=study.name, view="lesion")
    with right:
        rows = tables.doses([lesion])
        downloads.chart("dose-curve", figures.dose_curve(rows, lesion.kind, None, title(lesion.topic.name), 400), rows)
        text.caption(
            f"The target is the phenomenon to remove. With as many random {lesion.kind} off, its accuracy is "
            f"{lesion.random.target:.0%}. All figures are of pairs that the search never saw."
        )


def _answer(lesion: Lesion) -> str:
    steps = ["Accuracy alone cannot say: a model that always picks the same form is also right half of the time."]
    if contrast := lesion.change("contrast"):
        steps.append(
            "So we try the same two forms in both contexts, as in “the book is/are” and “the books are/is”. The "
            f"contrast between the contexts goes from {contrast.before:z.1f} to {contrast.after:z.1f} nats."
        )
    return " ".join([*steps, f"The verdict is “{lesion.verdict}”.", lesion.verdict.meaning])
