"""Clusters: which constructions does the model treat alike, and can one believe it?"""

import streamlit as st

from headscope.core.analysis.scaling import DEFAULT_SCALING, SCALING_TITLES
from headscope.core.studies import clustering, languages
from headscope.pages.views.clusters import checks, explore, placing
from headscope.pages.views.clusters.languages import across
from headscope.pages.widgets import downloads, frame, text, url

FEWEST_TO_TRUST = 6
VIEWS = {
    "map": ("Map", explore.overview),
    "inspect": ("Inspect a cluster", explore.inspect),
    "similarity": ("Similarity", explore.similarity),
    "k": ("Choose k", explore.choose_k),
    "test": ("Test by pruning", checks.test),
    "compare": ("Compare studies", checks.compare),
    "languages": ("Across languages", across),
    "place": ("Place my pairs", placing.place),
    "paper": ("The paper and this run", checks.paper),
}

with frame.page("Clusters"):
    text.lead("Constructions that rely on the same heads fall into the same cluster: the model treats them alike.")
    columns = st.columns([3, 4, 4], gap="medium")
    with columns[0]:
        study = frame.pick_study()
    with columns[2]:
        scaling = url.select("scaling", "Scaling of the maps", SCALING_TITLES, DEFAULT_SCALING)
    default = clustering.group(study, None, scaling)
    with columns[1]:
        k = url.number(st.slider, "k", "Number of clusters, k", range(1, default.clusterings.largest_k + 1), default.k)
    downloads.about(study, scaling, f"k{k}")
    offered = [name for name in VIEWS if name != "languages" or languages.has_languages(study)]
    view = url.switch("view", "Show", {name: VIEWS[name][0] for name in offered})
    if len(default.paradigms) < 2 and view != "paper":
        text.notice("This study has one paradigm, and clusters need at least two. Its map is on the Heads page.")
    else:
        if len(default.paradigms) < FEWEST_TO_TRUST and view != "languages":
            text.notice(
                "Scaling removes what the paradigms share, so with this few they look unlike however alike their "
                "maps are. Compare them on the Heads page."
            )
        with frame.readable_errors():
            VIEWS[view][1](clustering.group(study, k, scaling))
    frame.caveats(study, list(default.paradigms))
