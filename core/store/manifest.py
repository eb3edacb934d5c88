"""What a stored folder records about itself: what it is, how to repeat it, and a checksum for each file."""

import json
import re
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from typing import Any

FORMAT = 2
MANIFEST = "manifest.json"
FILE_NAME = re.compile(r"(?:\w[\w.-]{0,63}/){0,2}[\w-]{1,64}\.(?:json|parquet|safetensors)")
"""No such name leads out of its folder."""


class NewerFormatError(ValueError):
    """The manifest is of a later release."""


@dataclass(frozen=True)
class Entry:
    sha256: str
    units: int = 1
    """How many units of work, such as paradigms, a table holds."""


@dataclass(frozen=True)
class Manifest:
    kind: str
    settings: dict[str, Any]
    """Everything that the numbers depend on."""
    commit: str | None = None
    """Of the model on the hub."""
    optional: list[str] = field(default_factory=list)
    """The optional tables that were asked for."""
    excused: list[str] = field(default_factory=list)
    """Files that the release which made the study did not have. It is whole without them, and resuming adds them."""
    files: dict[str, Entry] = field(default_factory=dict)
    pending: dict[str, Entry] = field(default_factory=dict)
    """A file that is being replaced. Until that is done, both its old and its new checksum are right."""
    libraries: dict[str, str] = field(default_factory=dict)
    hardware: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    def to_json(self) -> bytes:
        fields = {"format": FORMAT} | asdict(self)
        return (json.dumps(fields | {"checksum": _checksum(fields)}, indent=1) + "\n").encode()

    @classmethod
    def from_fields(cls, stored: dict[str, Any]) -> Manifest:
        fields = {name: value for name, value in stored.items() if name != "checksum"}
        if fields["format"] > FORMAT:
            raise NewerFormatError(fields["format"])
        if stored["checksum"] != _checksum(fields):
            raise ValueError("The manifest's own checksum is wrong")
        del fields["format"]
        for name in ("files", "pending"):
            if not all(map(FILE_NAME.fullmatch, fields[name])):
                raise ValueError("The manifest lists a file that no study has")
            fields[name] = {file: Entry(**entry) for file, entry in fields[name].items()}
        return cls(**fields)


def _checksum(fields: dict[str, Any]) -> str:
    return sha256(json.dumps(fields).encode()).hexdigest()
