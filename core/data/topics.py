"""A paradigm or a phenomenon. One of each may have the same name, so a name alone does not always say which."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..errors import unknown


@dataclass(frozen=True)
class Topic:
    kind: Literal["paradigm", "phenomenon"]
    name: str

    @property
    def key(self) -> str:
        """For addresses, pickers and the command line. No other topic has it, nor does a choice such as "nothing"."""
        return f"{self.kind}:{self.name}"

    def paradigms(self, phenomena: Mapping[str, str]) -> list[str]:
        """`phenomena` gives each paradigm's phenomenon, as a suite or a study does."""
        if self.kind == "paradigm":
            return [self.name]
        return [name for name, phenomenon in phenomena.items() if phenomenon == self.name]


def topics(phenomena: Mapping[str, str]) -> list[Topic]:
    """Every paradigm, then every phenomenon."""
    broad = [Topic("phenomenon", name) for name in dict.fromkeys(phenomena.values())]
    return [*(Topic("paradigm", name) for name in phenomena), *broad]


def find_topic(text: str, phenomena: Mapping[str, str]) -> Topic:
    """By its key or its name. A name that both have means the paradigm."""
    known = topics(phenomena)
    found = [topic for topic in known if topic.key == text] or [topic for topic in known if topic.name == text]
    if not found:
        raise unknown("paradigm or phenomenon", text, dict.fromkeys(topic.name for topic in known))
    return found[0]
