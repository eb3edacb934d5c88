"""Loading what live work will need, while a reader is busy with something else."""

from ..models.checkpoints import is_here
from ..studies.bundled import FIRST
from ..studies.library import Library
from .questions import LATER, Libraries, Model
from .worker import Question, shared_worker


def warm_up(library: Library) -> None:
    """PyTorch, and the model that pages open on. Nothing is downloaded unasked."""
    study, wanted = library.heads(FIRST), list[Question[bool]]([Libraries()])
    if is_here(study.model.name, study.model.commit):
        wanted.append(Model(study, LATER))
    shared_worker().want("the server", wanted, standing=True)
