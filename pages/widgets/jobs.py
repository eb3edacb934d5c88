"""Starting jobs, and watching them."""

import streamlit as st

from headscope.core.data.catalogue import title
from headscope.core.figures import erasure, heads
from headscope.core.making import names
from headscope.core.making.jobs import ACTIVE, Job, all_jobs
from headscope.core.making.requests import CrossPrune, Request, Resume, Retrain
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.study import Status, Study
from headscope.core.studies.warnings import warnings

from . import access, frame, text


def start(request: Request) -> None:
    """Start a job, and go to where it shows."""
    access.require_owner()
    Job(access.library(), request.name).start(request)
    st.switch_page(frame.PAGES["Studies"], query_params={"study": request.name})


def can_resume(study: Study) -> bool:
    """Whether this reader can have files made that the study lacks: unfinished or damaged ones, or newer kinds."""
    if study.bundled or not access.is_owner() or study.status in (Status.UNREADABLE, Status.RUNNING):
        return False
    return bool(study.unfinished()) and study.name not in [job.name for job in all_jobs(access.library())]


def offer_resume(study: Study) -> None:
    if study.manifest.excused and study.unfinished():
        text.caption(
            "This study was stored by version 0.1.0, which had fewer controls and showed a classifier each pair in one "
            "order only. Resuming it adds the missing figures, and keeps its maps."
        )
    if can_resume(study) and st.button("Resume"):
        start(Resume(study.name))


def offer_cross_pruning(study: HeadStudy) -> None:
    if "cross-pruning" in study.manifest.optional:
        offer_resume(study)
        return
    name = names.of_cross_pruned(study)
    if access.is_owner():
        copy = f" It goes into a copy, {name}." if study.bundled else ""
        text.caption(f"Computing it takes about as long as the study's maps did.{copy}")
        if st.button("Compute cross-pruning"):
            start(CrossPrune(name, study.name))


def offer_sibling(study: HeadStudy) -> None:
    """For a study that was found to have none."""
    if study.settings.trains and study.status is Status.COMPLETE and access.is_owner():
        if access.library().place(name := names.of_sibling(study)).exists:
            text.caption(f"The second run, {name}, shows here once it is finished and, in a classroom, shared.")
            return
        text.caption("Single heads depend on the training run. A second run shows which survive, and takes as long.")
        if st.button("Retrain with another seed"):
            start(Retrain(name, study.name))


def watch() -> None:
    """The jobs that have not succeeded. While any is active, they are redrawn every second."""
    states = {job: job.status in ACTIVE for job in all_jobs(access.library())}

    @st.fragment(run_every=1 if any(states.values()) else None)
    def draw() -> None:
        if states != {job: job.status in ACTIVE for job in all_jobs(access.library())}:
            st.rerun()
        for job in states if access.is_owner() else ():
            with st.container(border=True), frame.readable_errors():
                _job(job)

    draw()


def _job(job: Job) -> None:
    status, step, study = job.status, job.step, job.library.place(job.name)
    left, right = st.columns(2, gap="medium")
    with left:
        text.lead(f"{job.name}: {status}")
        if status == "running" and step:
            counts = f": {step.done:,} of {step.total:,}" if step.unit else ""
            left_over = f", about {text.duration(step.seconds_left)} left in this stage" if step.seconds_left else ""
            text.progress(step.done / step.total, f"{step.title}{counts}{left_over}")
        elif status == "failed":
            text.notice(job.error or "")
        else:
            text.caption("It starts when those before it are done." if status in ACTIVE else "Finished work is kept.")
        actions = {"Cancel": job.cancel} if status in ACTIVE else {"Resume": job.resume, "Dismiss": job.forget}
        with st.container(horizontal=True):
            for label, action in actions.items():
                if st.button(label, key=f"{label}-{job.name}"):
                    access.require_owner()
                    action()
                    st.rerun()
        if study.has_results:
            links(study)
    if study.has_results:
        with right:
            first_look(study)


def links(study: Study) -> None:
    with st.container(horizontal=True):
        for page in ("Heads", "Clusters", "Pruning") if study.kind == "heads" else ("Erasure",):
            frame.link(page, f"Open in {page}", study=study.name)


def first_look(study: Study) -> None:
    opened, doubts = access.library().open(study), []
    if isinstance(opened, HeadStudy):
        maps = opened.maps()
        first = maps.paradigms[:1]
        figure = heads.heatmap(maps.mean(first), title(first[0]), label=frame.unit(opened), height=320)
        doubts = warnings(opened, first)
    else:
        figure = erasure.probes(opened.probes(), "accuracy", "Probes")
    st.plotly_chart(figure, config={"displayModeBar": False}, key=f"first-look-{study.name}")
    for doubt in doubts:
        text.caption(f"⚠ {doubt}")
