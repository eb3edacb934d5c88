"""The Clusters page's view of a study in several languages."""

import pandas as pd
import streamlit as st

from headscope.core.ablation import HEADS, NEURONS
from headscope.core.data.catalogue import title
from headscope.core.figures import languages as figures
from headscope.core.lesions.find import Wish
from headscope.core.live import transfer
from headscope.core.serving.questions import Transfer
from headscope.core.studies import languages
from headscope.core.studies.clustering import Grouping
from headscope.core.studies.heads import HeadStudy
from headscope.pages.widgets import access, downloads, text, url
from headscope.pages.widgets.live import Live

_ASKED = "transfer"


def across(grouping: Grouping) -> None:
    study = grouping.study
    downloads.about(study)
    rows = languages.overlap(study)
    text.finding(languages.finding(rows))
    if url.switch("each", "A line for each", {"construction": "By construction", "pair": "By languages"}) == "pair":
        means = languages.averaged(rows, ["language", "other_language"])
        labels = list(means["language"] + " and " + means["other_language"])
    else:
        means = languages.averaged(rows, ["construction"])
        labels = list(map(title, means["construction"]))
    downloads.chart("languages", figures.overlap(means, labels, "The same heads across languages"), rows)
    text.caption(
        f"{languages.EXPLANATION} If other constructions overlap as much as the same one, the heads belong to the "
        "phenomenon as a whole."
    )
    _examples(study)
    _causal_test(study)


def _examples(study: HeadStudy) -> None:
    shared = languages.mapped(study).shared
    names = {name: title(name) for name in shared["construction"]}
    own = shared[shared["construction"] == url.select("construction", "Read a pair in each language", names)]
    suite = study.suite()
    if not all(map(suite.at_hand, own.index)):
        text.caption(f"The sentences are not on this machine. `headscope prepare --study {study.name}` fetches them.")
        return
    accuracy = study.accuracy().set_index("paradigm")["accuracy"]
    rows = [
        (language, f"{accuracy[str(name)]:.0%}", text.item(suite.paradigm(str(name)).items("development")[0]))
        for name, language in own["language"].items()
    ]
    text.table(["Language", "Accuracy", "Example"], rows)


def _causal_test(study: HeadStudy) -> None:
    st.subheader("Remove it in one language", anchor=False)
    text.caption(
        "Maps that look alike do not prove that languages share anything. This test searches for a lesion in one "
        "language, and never sees a sentence of another. If the others lose the construction too, they share its parts."
    )
    if not access.is_owner():
        text.caption("The search takes minutes, so only the owner of this dashboard can start it.")
        return
    found = languages.mapped(study)
    columns = st.columns(3)
    language = columns[0].selectbox("Language", list(dict.fromkeys(found.shared["language"])))
    target = columns[1].selectbox(
        "Remove", transfer.targets(found, language), None, title, placeholder="All that it shares with others"
    )
    asked = Transfer(study, language, target, Wish(columns[2].selectbox("By switching off", [NEURONS, HEADS])))
    if st.button("Search and test", type="primary"):
        st.session_state[_ASKED] = asked
    if st.session_state.get(_ASKED) != asked:
        return
    live = Live()
    rows = live.needed(asked, "Starting the search. Stay on this page until it ends.")
    live.finish()
    if rows is not None:
        _costs(rows)


def _costs(rows: pd.DataFrame) -> None:
    own = rows.iloc[0]
    heading = f"{text.counted(own['size'], own['parts'])} off, found in {own['lesion_of']}"
    downloads.chart("transfer", figures.transfer(rows, heading), rows)
    cells = [
        (
            row["language"],
            row["tested"] + (", which the search spared" if row["spared"] else ""),
            f"{row['baseline']:.0%} → {row['pruned']:.0%} of {row['pairs']}",
            f"{row['random_pruned']:.0%}",
            text.margin_lost(row["margin_before"], row["margin_after"]),
        )
        for row in rows.to_dict("records")
    ]
    text.table(["Language", "Pairs", "Accuracy", "With random parts off", "Margin"], cells)
    text.caption("A loss is evidence of sharing only if unrelated phenomena, and random parts, lose much less.")
