"""Choosing a paradigm or a phenomenon, by any of the words that a linguist might look for it under."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import streamlit as st

from headscope.core.analysis.maps import Maps
from headscope.core.data.catalogue import search_words, title
from headscope.core.data.topics import Topic

from . import url
from .assets import asset

FIRST_PARADIGM = "anaphor_gender_agreement"


@dataclass(frozen=True)
class Choice:
    """A paradigm, or all the paradigms of a phenomenon."""

    name: str
    members: list[str]
    phenomenon: str

    @property
    def title(self) -> str:
        return title(self.name)

    @property
    def label(self) -> str:
        return f"{self.title}: all {len(self.members)} paradigms" if len(self.members) > 1 else self.title


def of(maps: Maps) -> dict[str, Choice]:
    """By their names in the address, each family of paradigms led by its phenomenon.

    Where a paradigm has the name of a phenomenon, the paradigm keeps the name.
    """
    found: dict[str, Choice] = {}
    for phenomenon in dict.fromkeys(maps.phenomena.values()):
        members = [name for name, its in maps.phenomena.items() if its == phenomenon]
        key = Topic("phenomenon", phenomenon).key if phenomenon in maps.phenomena else phenomenon
        found[key] = Choice(phenomenon, members, phenomenon)
        found |= {name: Choice(name, [name], phenomenon) for name in members}
    return found


def pick(name: str, label: str, topics: Mapping[str, Choice], none: str = "") -> Choice | None:
    """A paradigm or a phenomenon. If `none` has words, they label a first choice that is no topic."""
    offered = [key for key, topic in topics.items() if len(topic.members) > 1 or topic.members == [key]]
    return topics.get(_choose(name, label, topics, offered, none))


def pick_topic(topics: Mapping[str, Choice]) -> Choice:
    topic = pick("paradigm", "Paradigm or phenomenon", topics)
    assert topic  # There was no other choice.
    return topic


def pick_paradigm(maps: Maps) -> str:
    topics = of(maps)
    return _choose("paradigm", "Paradigm", topics, maps.paradigms, "")


def _choose(name: str, label: str, topics: Mapping[str, Choice], offered: Sequence[str], none: str) -> str:
    def parse(key: str) -> str:
        if key not in topics:
            raise ValueError(key)
        # A link may name a phenomenon that is not on offer here. It stands for its first paradigm.
        return key if key in offered else topics[key].members[0]

    default = FIRST_PARADIGM if FIRST_PARADIGM in offered else offered[0]
    chosen = url.read(name, "" if none else default, parse)
    options = [{"key": "", "label": none, "words": search_words(none)}] if none else []
    for key in offered:
        topic = topics[key]
        # The catalogue does not know which phenomenon a user's own paradigm belongs to.
        words = f"{search_words(topic.name)} {topic.phenomenon}"
        options.append({"key": key, "label": topic.label, "words": words})

    def picked() -> None:
        url.change({name: st.session_state[f"picker-{name}"]["picked"]["key"] or None})

    component = st.components.v2.component(
        "headscope_picker", html=asset("topics.html"), js=asset("topics.js"), css=asset("topics.css")
    )
    data = {"label": label, "options": options, "chosen": chosen}
    component(key=f"picker-{name}", data=data, on_picked_change=picked)
    return chosen
