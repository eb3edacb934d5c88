"""Which model and judge a result is of. These values need no torch until they are asked to load."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from ..errors import Cure, HeadscopeError
from ..progress import Progress
from ..seeds import digest
from ..store import answers
from . import checkpoints
from .checkpoints import Checkpoint
from .judges import judge_kind
lazy from .hardware import Hardware
lazy from .judges.base import Judge


@dataclass(frozen=True)
class ModelSpec:
    """A model's identity is its weights, its configuration and its tokenizer."""

    name: str
    """On the hub, or the path of a folder."""
    weights_sha256: str
    files_sha256: str | None
    """Of the configuration and the tokenizer. Version 0.1.0 did not record it."""
    commit: str | None = None
    """On the hub; None for a folder."""
    revision: str | None = None
    """The branch, tag or commit that the user asked for; None for the main branch."""

    @classmethod
    def of(cls, checkpoint: Checkpoint, revision: str | None = None) -> ModelSpec:
        return cls(
            checkpoint.name, weights_hash(checkpoint), checkpoint.hash_files(), checkpoint.revision, revision or None
        )

    @property
    def key(self) -> str:
        return digest(self.weights_sha256, self.files_sha256 or self.find(False).hash_files())

    def find(self, progress: Progress = True) -> Checkpoint:
        """The model's files, downloaded if need be, and checked to be the same as they were."""
        if self.commit is None and not Path(self.name).is_dir():
            raise HeadscopeError(
                f"The study's model is no longer in the folder {self.name}.",
                Cure(
                    "Put it back, or export the study and import it with `headscope import-study FILE --model FOLDER`.",
                    "Put it back, or export the study and import it again, giving the model's new folder.",
                ),
            )
        # Some mirrors serve only branches, so the stored commit is asked of the hub only once its branch has moved on.
        by_branch = self.commit is not None and not checkpoints.is_downloaded(self.name, self.commit)
        checkpoint = checkpoints.find(self.name, progress, self.revision if by_branch else self.commit)
        if self.difference(checkpoint) and self.commit != checkpoint.revision:
            checkpoint = checkpoints.find(self.name, progress, self.commit)
        if changed := self.difference(checkpoint):
            raise HeadscopeError(
                f"The {changed} in {checkpoint.folder} are not those that the study was made with.",
                "Restore them, or make a new study.",
            )
        return checkpoint

    def difference(self, checkpoint: Checkpoint) -> str | None:
        """What of these files is not this model's, if anything."""
        if weights_hash(checkpoint) != self.weights_sha256:
            return "weights"
        if self.files_sha256 not in (None, checkpoint.hash_files()):
            return "configuration or tokenizer files"
        return None


@dataclass(frozen=True)
class JudgeSpec:
    model: ModelSpec
    judge: str
    adapter: Path | None = None
    adapter_sha256: str = ""

    @property
    def key(self) -> str:
        """Equal for judges that give equal margins."""
        return digest(self.model.key, self.judge, self.adapter_sha256)

    def load(self, hardware: Hardware, checkpoint: Checkpoint | None = None) -> Judge:
        kind: type[Judge] = resolve_name(judge_kind(self.judge).place)
        return kind(checkpoint or self.model.find(), hardware, self.adapter)


def weights_hash(checkpoint: Checkpoint) -> str:
    """Hashing takes as long as loading, so it is done again only when a file has been touched."""
    if known := answers.recall(key := digest("weights", checkpoint.stamp)):
        return known.decode(errors="replace")
    answers.remember(key, (found := checkpoint.hash_weights()).encode())
    return found
