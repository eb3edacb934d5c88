"""Loading what live work will need, while a reader is busy with something else."""

from contextlib import suppress

from ..errors import HeadscopeError
from ..models.checkpoints import is_here
from ..studies.bundled import FIRST
from ..studies.library import Library
from .questions import LATER, Libraries, Model
from .worker import Question, shared_worker


def warm_up(library: Library) -> None:
    """PyTorch, and the model that pages open on. Nothing is downloaded unasked."""
    wanted: list[Question[bool]] = [Libraries()]
    with suppress(HeadscopeError):  # What is wrong with that study is for its own pages to say.
        study = library.heads(FIRST)
        if is_here(study.model.name, study.model.commit):
            wanted.append(Model(study, LATER))
    shared_worker().want("the server", wanted, standing=True)
