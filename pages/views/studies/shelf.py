"""The Studies page's list, and what can be done to one study."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import streamlit as st

from headscope import core
from headscope.core.api.library import study_rows
from headscope.core.errors import HeadscopeError
from headscope.core.pipelines.jobs import all_jobs
from headscope.core.reports import methods
from headscope.core.store import archive, library
from headscope.core.store.study import Study, all_studies
from headscope.pages.widgets import access, frame, jobs, text, url


def listing() -> None:
    studies, owner = access.visible(all_studies()), access.is_owner()
    if owner:
        jobs.watch()
    rows = {name: (kind, PurePath(model).name, status) for name, kind, model, status in study_rows() if name in studies}
    left, right = st.columns(2, gap="medium")
    with left:
        text.table(
            ["Study", "Kind", "Model", "Status", "Whose"],
            [(name, *row, _whose(studies[name])) for name, row in rows.items()],
        )
        # A job that has just been started has no study yet, and the page must keep to it until it has.
        coming = [job.name for job in all_jobs()]
        chosen = url.select("study", "Study", {name: name for name in [*studies, *(coming if owner else [])]}, "bert")
        if chosen not in studies:
            return
        study, busy = studies[chosen], chosen in coming
        with frame.readable_errors():
            if rows[study.name][2] == "unreadable":
                text.notice("This study's manifest cannot be read. Restore it from a copy, or delete the study.")
            elif jobs.has_results(study):
                jobs.links(study)
                _files(study)
        if owner and not study.bundled:
            _changes(study, resumable=rows[study.name][2] == "partial" and not busy)
    with right, frame.readable_errors():
        if jobs.has_results(study) and not (busy and owner):
            jobs.first_look(study)
            text.caption(methods.paragraph(study))


def _whose(study: Study) -> str:
    if study.bundled:
        return "bundled"
    return "shared" if library.is_shared(study) else "yours"


# Streamlit makes these two files when the button is pressed, and by then the study may have been hidden or renamed.
def _report(study: Study, is_owner: Callable[[], bool]) -> str:
    from headscope.core.reports.page import page

    if not (study.exists and (library.is_shared(study) or is_owner())):
        raise HeadscopeError("This study is no longer available.")
    return page(study)


def _archive(study: Study, is_owner: Callable[[], bool]) -> bytes:
    if not (study.exists and is_owner()):
        raise HeadscopeError("This study is no longer available.")
    return archive.pack(study)


def _files(study: Study) -> None:
    is_owner = access.owner_check()
    with st.container(horizontal=True):
        st.download_button("Report (HTML)", partial(_report, study, is_owner), f"{study.name}.html", on_click="ignore")
        if is_owner():
            st.download_button(
                "Export as one file", partial(_archive, study, is_owner), f"{study.name}.zip", on_click="ignore"
            )


def _changes(study: Study, resumable: bool) -> None:
    access.require_owner()
    with st.container(horizontal=True):
        if resumable and st.button("Resume"):
            jobs.start(study.name, "resume", {"study": study.name})
        # Two buttons that keep their places, so that a second click cannot undo the first.
        for label, wanted in (("Share with visitors", True), ("Hide from visitors", False)):
            if st.button(label, key=f"{label}-{study.name}", disabled=library.is_shared(study) == wanted):
                core.share(study, wanted)
                st.rerun()
        with st.popover("Rename", key=f"renaming-{study.name}"), st.form(f"rename-{study.name}", border=False):
            name = st.text_input("New name", study.name)
            renamed = st.form_submit_button("Rename it")
        with st.popover("Delete", key=f"deleting-{study.name}"):
            text.caption(f"This removes {study.name}, and its copy of your sentences, for good.")
            deleted = st.button("Yes, delete it", type="primary", key=f"delete-{study.name}")
    if deleted:
        core.delete(study)
    if renamed or deleted:
        url.change({"study": core.rename(study, name.strip()).name if renamed else None})
        st.rerun()


def importing() -> None:
    access.require_owner()
    if file := st.file_uploader("A study that was exported from Headscope", ["zip"]):
        name = st.text_input("Name of the study", library.free_name(PurePath(file.name).stem))
        model = st.text_input("The model's folder on this machine", placeholder="Only if it is not from Hugging Face")
        if st.button("Import", type="primary"):
            added = library.add(file.getvalue(), name.strip(), model.strip().strip('"'))
            url.change({"study": added.name, "view": None})
            st.rerun()


def sign_in() -> None:
    with st.expander("I am the owner"), st.form("token form", border=False):
        text.caption("To make or change studies, open the link that was printed where Headscope was started.")
        given = st.text_input("Or enter the token from that link", type="password")
        if st.form_submit_button("Sign in"):
            access.sign_in(given)
            text.notice("That is not the token.")
