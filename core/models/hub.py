"""Fetching a model's files from the Hugging Face hub, with its failures put into words."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from huggingface_hub import HfApi, RepoFile, constants, errors, get_cached_repo_tree, snapshot_download

from ..errors import Cure, HeadscopeError, UnavailableError
from ..progress import Progress, Step, bar_class

_LONGEST_WAIT_SECONDS = 24 * 60 * 60


def cached(name: str, revision: str | None, wanted: Sequence[str]) -> Path | None:
    """The folder of an earlier download, with no network call. It may lack files if that was interrupted."""
    with suppress(OSError, ValueError):
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=list(wanted), ignore_patterns="*/*", local_files_only=True
            )
        )
    return None


def download(name: str, revision: str | None, wanted: Sequence[str], progress: Progress) -> Path:
    """The folder of the files that match these patterns. It is named after the commit."""

    def downloading(step: Step) -> None:
        if callable(progress) and step.unit == "B":
            progress(Step("Downloading the model", "MB", step.done >> 20, (step.total >> 20) + 1, step.seconds_left))

    # A mirror's users may set a timeout of years, and the HTTP client fails on any that is over 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_SECONDS)
    bars = None if progress is True else bar_class(downloading)
    with _explained(name, revision):
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=list(wanted), ignore_patterns="*/*", tqdm_class=bars
            )
        )


def listing(name: str, revision: str | None) -> dict[str, int]:
    """The sizes of a model's files on the hub, by name."""
    with _explained(name, revision):
        try:
            files = get_cached_repo_tree(name, revision=revision)
        except errors.CachedRepoTreeNotFoundError:
            files = [each for each in HfApi().list_repo_tree(name, revision=revision) if isinstance(each, RepoFile)]
    return {file.path: file.size for file in files}


def unavailable(name: str, reason: str) -> UnavailableError:
    return UnavailableError(
        f"The model {name} is not on this machine and could not be downloaded ({reason}).",
        "Check its name and the connection to huggingface.co, then try again.",
    )


@contextmanager
def _explained(name: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except HeadscopeError:
        raise
    except errors.GatedRepoError as error:
        raise HeadscopeError(
            f"The model {name} is gated: its makers give it only to people who have accepted their terms.",
            f"Accept them at https://huggingface.co/{name}, then log in by running `hf auth login` in a terminal.",
        ) from error
    except errors.RevisionNotFoundError as error:
        where = "The model's page on huggingface.co lists its branches under Files."
        raise HeadscopeError(
            f"The model {name} has no revision called {revision!r}.",
            Cure(f"Give --revision a branch, tag or commit. {where}", f"Enter a branch, tag or commit. {where}"),
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise HeadscopeError(
            f"There is no model called {name!r}: it is neither a folder nor a public model on the Hugging Face hub.",
            "Hub names look like google-bert/bert-base-cased. For a private model, log in with `hf auth login`.",
        ) from error
    except Exception as error:  # The hub client lets through the errors of whichever HTTP library it uses.
        raise unavailable(name, type(error).__name__) from error
