"""Carry out a request."""

from dataclasses import asdict, replace

from ..errors import Cure, HeadscopeError
from ..live.lab import Lab
from ..progress import Progress
from ..store import archive
from ..store.manifest import Manifest
from ..studies.erasure import ErasureStudy
from ..studies.heads import HeadStudy
from ..studies.library import Library
from ..studies.study import Study
from . import keeping, names, plan_heads
from .heads import Attributing
from .requests import CrossPrune, ErasureRequest, HeadsRequest, Profile, Request, Resume, Retrain
from .tables import profile
lazy from .erasure import Erasing
lazy from .plan_erasure import plan


def run(
    request: Request, library: Library, progress: Progress = True, scheduler: str | None = None, as_job: bool = False
) -> Study:
    """`as_job` says that the request is that of the job which holds its name."""
    place = library.place(request.name)
    if not place.exists and not as_job:
        names.require_no_job(library, place.name)
    match request:
        case HeadsRequest():
            return attribute(request, library, place, progress, scheduler)
        case ErasureRequest():
            return erase(request, place, progress)
        case Resume():
            return _resume(library.open(request.name), library, progress, scheduler)
        case CrossPrune():
            return _cross_prune(library.heads(request.source), library, place, progress, scheduler)
        case Profile():
            study = library.heads(request.name)
            profile.keep(study, profile.profile(Lab(progress=progress), study, request.treebank, progress))
            return study
        case Retrain():
            return _retrain(library.heads(request.source), place, progress, scheduler)


def attribute(
    request: HeadsRequest,
    library: Library,
    place: Study,
    progress: Progress,
    scheduler: str | None = None,
    optional: tuple[str, ...] = (),
) -> HeadStudy:
    if place.bundled:
        hidden = f" Your own study of that name is {place.name}~own." if (library.own / place.name).exists() else ""
        raise HeadscopeError(
            f"The study {place.name!r} is bundled, and cannot be changed.{hidden}", "Choose another name."
        )
    study = HeadStudy(place.name, place.folder, place.bundled)
    stored = study if place.exists and names.has_work(place) and place.kind == "heads" else None
    plan = plan_heads.plan(request, library, stored, progress, elsewhere=bool(scheduler))
    wanted = replace(plan.manifest, optional=[*plan.manifest.optional, *optional])
    work = Attributing(study, wanted, progress, suite=plan.suite, donor=plan.donor, scheduler=scheduler)
    return work.run()


def erase(request: ErasureRequest, place: Study, progress: Progress) -> ErasureStudy:
    study = ErasureStudy(place.name, place.folder, place.bundled)
    return Erasing(study, plan(request, progress), progress).run()


def _resume(study: HeadStudy | ErasureStudy, library: Library, progress: Progress, scheduler: str | None) -> Study:
    if isinstance(study, HeadStudy):
        lender = study.settings.adapter_from
        donor = library.heads(lender) if lender and not study.has_adapter else None
        if donor and donor.settings.training != study.settings.training:
            raise HeadscopeError(f"The study {lender!r} no longer has the classifier that {study.name!r} borrows.")
        return Attributing(study, study.manifest, progress, donor=donor, scheduler=scheduler).run()
    if scheduler:
        raise HeadscopeError("Erasure studies run on one machine.", Cure("Leave out --scheduler.", ""))
    return Erasing(study, study.manifest, progress).run()


def _cross_prune(source: HeadStudy, library: Library, place: Study, progress: Progress, scheduler: str | None) -> Study:
    if not place.exists:
        keeping.add(library, archive.pack(source.store), place)
    wanted = replace(source.manifest, optional=["cross-pruning"])
    return Attributing(library.heads(place), wanted, progress, scheduler=scheduler).run()


def _retrain(source: HeadStudy, place: Study, progress: Progress, scheduler: str | None) -> Study:
    if not source.settings.trains:
        raise HeadscopeError(
            f"The study {source.name!r} trained no classifier of its own, so there is none to retrain."
        )
    seed = names.next_seed(source)
    settings = replace(source.settings, seed=seed, training=(source.settings.training or {}) | {"seed": seed})
    wanted = Manifest("heads", asdict(settings), source.manifest.commit)
    study = HeadStudy(place.name, place.folder, place.bundled)
    return Attributing(study, wanted, progress, suite=source.suite(), scheduler=scheduler).run()
