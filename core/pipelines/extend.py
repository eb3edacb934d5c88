"""Work that starts from a study's own record: finishing it, and its optional parts."""

from dataclasses import replace

from ..errors import HeadscopeError
from ..progress import Progress
from ..store import archive, library
from ..store.manifest import Manifest
from ..store.study import Study, study_named
from . import results


def resume(study: Study, progress: Progress, scheduler: str | None = None) -> Study:
    if study.manifest.kind == "erasure":
        if scheduler:
            raise HeadscopeError("Erasure studies run on one machine. Leave out --scheduler.")
        from .erase import Erasing

        return Erasing(study, study.manifest, progress).run()
    from .attribute import Attributing

    return Attributing(study, study.manifest, progress, scheduler=scheduler).run()


def cross_pruned_name(study: Study) -> str:
    """A bundled study cannot change, so the table is added to a copy of it."""
    return f"{study.name}-cross" if study.bundled else study.name


def cross_prune(study: Study, progress: Progress, scheduler: str | None = None) -> Study:
    from .attribute import Attributing

    wanted, target = replace(study.manifest, settings=study.settings, cross_pruning=True), study
    if study.bundled and not (target := study_named(cross_pruned_name(study))).exists:
        library.add(archive.pack(study), target.name)
    return Attributing(target, wanted, progress, scheduler=scheduler).run()


def retrained_name(study: Study) -> str:
    return f"{study.name[:48]}-seed{_next_seed(study)}"


def _next_seed(study: Study) -> int:
    return (study.settings.seed + 1) % 1000


def retrain(study: Study, progress: Progress, scheduler: str | None = None) -> Study:
    """A sibling: the same in all but its seed."""
    from .attribute import Attributing

    if not study.settings.trains:
        raise HeadscopeError(f"The study {study.name!r} trained no classifier of its own, so there is none to retrain.")
    seed = _next_seed(study)
    settings = replace(study.settings, seed=seed, training=(study.settings.training or {}) | {"seed": seed})
    wanted = Manifest(settings, study.manifest.revision)
    return Attributing(study_named(retrained_name(study)), wanted, progress, results.suite_of(study), scheduler).run()
