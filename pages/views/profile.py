"""The Heads page's answer to “What does this head do?”."""

from typing import Any

import streamlit as st

from headscope.core.analysis import profiles
from headscope.core.data import relations
from headscope.core.data.relations import Example
from headscope.core.data.treebank import EWT
from headscope.core.making.requests import Profile
from headscope.core.studies.heads import HeadStudy
from headscope.pages.widgets import access, downloads, jobs, text
from headscope.pages.widgets.text import Html

SHOWN = 4


def what_it_does(study: HeadStudy, head: int) -> None:
    name = study.grid.name(head)
    st.subheader(f"What does head {name} do?", anchor=False)
    if not study.has("profile"):
        _offer(study)
        return
    layer, place = divmod(head, study.grid.heads)
    rows = study.table("profile")
    rows = rows[(rows["layer"] == layer) & (rows["head"] == place)]
    rows = rows.assign(gain=rows["accuracy"] - rows["baseline"], clear=profiles.beats_baseline(rows))
    best = rows.sort_values(["clear", "gain"], ascending=False).head(SHOWN)
    if followed := list(dict.fromkeys(best["relation"][best["clear"]])):
        text.finding(f"Its attention follows these relations: {'; '.join(map(relations.title, followed))}.")
    else:
        text.finding("Its attention follows no relation clearly better than looking a fixed distance away does.")
    text.table(
        ["Relation", "From the blue word to the orange", "This head", "Best fixed distance"],
        [_cells(row) for row in best.to_dict("records")],
    )
    treebank = rows["treebank"].iloc[0]
    source = (
        "UD English EWT. The examples are model-labelled" if treebank == EWT else f"{treebank}, as are the examples"
    )
    text.caption(
        "How often the related word gets most of a word's attention. A head that always looks at the next word would "
        f"find most determiners' nouns, so read each figure against the last column. The figures are from {source}. "
        "Attention shows where a head looks, and not that the model uses what it finds."
    )
    downloads.save("profile", rows[list(study.registered("profile").columns)])


def _cells(row: dict[Any, Any]) -> list[object]:
    example = relations.example(row["relation"])
    if "example" in row:
        spans = ((row[f"{word}_start"], row[f"{word}_end"]) for word in ("dependent", "governor"))
        example = Example(row["example"], *spans)
    upward = row["direction"] == profiles.TO_GOVERNOR
    words = "From the dependent to its head" if upward else "From the head to its dependent"
    accuracy = f"{row['accuracy']:.0%}"
    return [
        relations.title(row["relation"]),
        _marked(example, upward) if example else words,
        text.tag(accuracy, "cool") if row["clear"] else accuracy,
        f"{row['baseline']:.0%}, at {text.signed(row['offset'], '.0f')}",
    ]


def _marked(example: Example, upward: bool) -> Html:
    source, target = (example.dependent, example.governor) if upward else (example.governor, example.dependent)
    sentence, pieces, done = example.sentence, [], 0
    for (start, end), look in sorted({source: "cool", target: "warm"}.items()):
        pieces += [text.safe(sentence[done:start]), text.tag(sentence[start:end], look)]
        done = end
    return Html(f"<span dir='auto'>{''.join(pieces)}{text.safe(sentence[done:])}</span>")


def _offer(study: HeadStudy) -> None:
    text.caption("A profile shows which dependency relations each head's attention follows. This study has none yet.")
    if access.is_owner() and not study.bundled:
        path = st.text_input("Treebank: a CoNLL-U file or folder on this machine", placeholder="English EWT")
        if st.button("Profile the heads"):
            jobs.start(Profile(study.name, path.strip().strip('"') or EWT))
