"""The Studies page's list, and what can be done to one study."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import streamlit as st

from headscope.core.api.library import study_rows
from headscope.core.errors import HeadscopeError
from headscope.core.making import keeping, names
from headscope.core.making.jobs import all_jobs
from headscope.core.reports import methods
from headscope.core.store import archive
from headscope.core.studies.bundled import FIRST
from headscope.core.studies.heads import HeadStudy
from headscope.core.studies.lesions import Shelf
from headscope.core.studies.study import Status, Study
from headscope.pages.widgets import access, frame, jobs, references, text, url
lazy from headscope.core.reports.page import page

_NOTICE = "notice of a study that is gone"


def listing() -> None:
    library = access.library()
    studies, owner = access.visible(library.all()), access.is_owner()
    _say_if_gone()
    if owner:
        jobs.watch()
    rows = {
        name: (kind, PurePath(model).name, status)
        for name, kind, model, status in study_rows(library)
        if name in studies
    }
    left, right = st.columns(2, gap="medium")
    with left:
        text.table(
            ["Study", "Kind", "Model", "Status", "Whose"],
            [(name, *row, _whose(studies[name])) for name, row in rows.items()],
        )
        # A job that has just been started has no study yet, and the page must keep to it until it has.
        coming = [job.name for job in all_jobs(library)]
        chosen = url.select("study", "Study", {name: name for name in [*studies, *(coming if owner else [])]}, FIRST)
        if chosen not in studies:
            return
        study, busy = studies[chosen], chosen in coming
        with frame.readable_errors():
            if rows[study.name][2] == "unreadable":
                text.notice("This study's manifest cannot be read. Restore it from a copy, or delete the study.")
            elif faults := study.store.faults():
                text.notice(_damage(study, faults[0]))
            elif study.has_results:
                jobs.links(study)
                _files(study)
        if owner and not study.bundled:
            _changes(study)
    with right, frame.readable_errors():
        if (
            study.status is not Status.UNREADABLE
            and not study.store.faults()
            and study.has_results
            and not (busy and owner)
        ):
            jobs.first_look(study)
            text.caption(methods.paragraph(library.open(study)))
            references.show(library.open(study))


def _damage(study: Study, file: str) -> str:
    if access.is_owner():
        return study.store.damaged(file).on_page
    return f"This study's file {file} is damaged or missing. Its owner can mend it."


def _whose(study: Study) -> str:
    if study.bundled:
        return "bundled"
    return "shared" if study.is_shared else "yours"


# Streamlit makes these two files when the button is pressed, and by then the study may have been hidden or renamed.
def _report(study: Study, is_owner: Callable[[], bool]) -> str:
    if not (study.exists and (study.is_shared or is_owner())):
        raise HeadscopeError("This study is no longer available.")
    library = access.library()
    opened = library.open(study)
    among = [each for each in library.with_maps().values() if each.is_shared or is_owner()]
    return page(opened, among, Shelf.of(library, opened).all() if isinstance(opened, HeadStudy) else ())


def _archive(study: Study, is_owner: Callable[[], bool]) -> bytes:
    if not (study.exists and is_owner()):
        raise HeadscopeError("This study is no longer available.")
    return archive.pack(study.store)


@st.fragment(key=_NOTICE)
def _say_if_gone() -> None:
    if gone := st.session_state.pop("gone", None):
        text.notice(f"The study “{gone}” has been renamed, deleted or hidden, so no file was saved.")


def _note_if_gone(study: Study) -> None:
    if study.exists and (study.is_shared or access.is_owner()):
        # Any run that drew the buttons again would withdraw the file that the browser is about to ask for.
        st.rerun(_NOTICE)
    st.session_state["gone"] = study.name
    url.change({"study": None})
    st.rerun()


@st.fragment
def _files(study: Study) -> None:
    is_owner, noting = access.owner_check(), partial(_note_if_gone, study)
    with st.container(horizontal=True):
        st.download_button("Report (HTML)", partial(_report, study, is_owner), f"{study.name}.html", on_click=noting)
        if is_owner():
            st.download_button(
                "Export as one file", partial(_archive, study, is_owner), f"{study.name}.zip", on_click=noting
            )


def _changes(study: Study) -> None:
    access.require_owner()
    if study.status is not Status.UNREADABLE:
        jobs.offer_resume(study)
    with st.container(horizontal=True):
        # Two buttons that keep their places, so that a second click cannot undo the first.
        for label, wanted in (("Share with visitors", True), ("Hide from visitors", False)):
            if st.button(label, key=f"{label}-{study.name}", disabled=study.is_shared == wanted):
                keeping.share(study, wanted)
                st.rerun()
        with st.popover("Rename", key=f"renaming-{study.name}"), st.form(f"rename-{study.name}", border=False):
            name = st.text_input("New name", study.name)
            renamed = st.form_submit_button("Rename it")
        with st.popover("Delete", key=f"deleting-{study.name}"):
            text.caption(f"This removes {study.name}, and its copy of your sentences, for good.")
            deleted = st.button("Yes, delete it", type="primary", key=f"delete-{study.name}")
    if deleted:
        keeping.delete(access.library(), study)
    if renamed or deleted:
        url.change({"study": keeping.rename(access.library(), study, name.strip()).name if renamed else None})
        st.rerun()


def importing() -> None:
    access.require_owner()
    library = access.library()
    if file := st.file_uploader("A study that was exported from Headscope", ["zip"]):
        name = st.text_input("Name of the study", names.suggest(library, PurePath(file.name).stem))
        model = st.text_input("The model's folder on this machine", placeholder="Only if it is not from Hugging Face")
        if st.button("Import", type="primary"):
            added = keeping.add(library, file.getvalue(), names.vacant(library, name.strip()), model.strip().strip('"'))
            url.change({"study": added.name, "view": None})
            st.rerun()


def sign_in() -> None:
    with st.expander("I am the owner"), st.form("token form", border=False):
        text.caption("To make or change studies, open the link that was printed where Headscope was started.")
        given = st.text_input("Or enter the token from that link", type="password")
        if st.form_submit_button("Sign in"):
            access.sign_in(given)
            text.notice("That is not the token.")
