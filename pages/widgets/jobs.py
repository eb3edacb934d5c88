"""Starting jobs, and watching them."""

from typing import Any

import streamlit as st

from headscope.core.data.catalogue import title
from headscope.core.data.suites import OwnSuite
from headscope.core.figures import erasure, heads
from headscope.core.pipelines import erasure_results, extend, results
from headscope.core.pipelines.jobs import ACTIVE, Job, all_jobs, job_named
from headscope.core.store.study import Study, study_named

from . import access, frame, text


def start(name: str, verb: str, options: dict[str, Any], suite: OwnSuite | None = None) -> None:
    """Start a job, and go to where it shows."""
    access.require_owner()
    job_named(name).start(verb, options, suite)
    st.switch_page(frame.PAGES["Studies"], query_params={"study": name})


def offer_cross_pruning(study: Study) -> None:
    name = extend.cross_pruned_name(study)
    if access.is_owner():
        text.caption(
            "Computing it takes about as long as the study's maps did."
            + (f" It goes into a copy, {name}." if study.bundled else "")
        )
        if st.button("Compute cross-pruning"):
            start(name, "cross_prune", {"study": study.name})


def offer_sibling(study: Study) -> None:
    """For a study that was found to have none."""
    if study.settings.trains and study.manifest.complete and access.is_owner():
        if study_named(name := extend.retrained_name(study)).exists:
            text.caption(f"The second run, {name}, shows here once it is finished and, in a classroom, shared.")
            return
        text.caption("Single heads depend on the training run. A second run shows which survive, and takes as long.")
        if st.button("Retrain with another seed"):
            start(name, "retrain", {"study": study.name})


def watch() -> None:
    """The jobs that have not succeeded. While any is active, they are redrawn every second."""
    states = {job: job.status in ACTIVE for job in all_jobs()}

    @st.fragment(run_every=1 if any(states.values()) else None)
    def draw() -> None:
        if states != {job: job.status in ACTIVE for job in all_jobs()}:
            st.rerun()
        for job in states if access.is_owner() else ():
            with st.container(border=True), frame.readable_errors():
                _job(job)

    draw()


def _job(job: Job) -> None:
    status, step, study = job.status, job.step, study_named(job.name)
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
        if has_results(study):
            links(study)
    if has_results(study):
        with right:
            first_look(study)


def has_results(study: Study) -> bool:
    return study.exists and (study.has("values") or study.has("probes"))


def links(study: Study) -> None:
    with st.container(horizontal=True):
        for page in ("Heads", "Clusters", "Pruning") if study.manifest.kind == "heads" else ("Erasure",):
            frame.link(page, f"Open in {page}", study=study.name)


def first_look(study: Study) -> None:
    if study.manifest.kind == "heads":
        maps = results.maps(study)
        figure = heads.heatmap(
            maps.mean(maps.paradigms[:1]), title(maps.paradigms[0]), label=frame.unit(study), height=320
        )
    else:
        figure = erasure.probes(erasure_results.probes(study), "accuracy", "Probes")
    st.plotly_chart(figure, config={"displayModeBar": False}, key=f"first-look-{study.name}")
    for warning in results.warnings(study, results.maps(study).paradigms[:1]) if study.has("values") else ():
        text.caption(f"⚠ {warning}")
