"""The lesions that come with a bundled study: one for each phenomenon."""

from collections.abc import Hashable

from ..data.topics import topics
from ..lesions.find import Wish
from ..live.lab import Lab
from ..live.lesion import lesion
from ..progress import Progress, bar
from ..studies.heads import HeadStudy
from ..studies.lesions import FOLDER, Shelf


def of_every_phenomenon(study: HeadStudy, progress: Progress) -> None:
    """Each is stored as soon as it is found, so a second call goes on where the first stopped, and mends damage."""
    shelf, lab = Shelf(study, study.folder / FOLDER), Lab(progress=progress)
    whole = shelf.readable()
    for damaged in set(shelf.names()) - {each.name for each in whole}:
        shelf.remove(damaged)
    wanted = [topic for topic in topics(study.settings.paradigms) if topic.kind == "phenomenon"]
    missing = [topic for topic in wanted if topic not in {each.topic for each in whole}]
    remembered: dict[Hashable, object] = {}
    with bar(progress, "Lesions", "phenomenon", len(wanted) - len(missing), len(wanted)) as shown:
        for topic in missing:
            lesion(lab, shelf, topic.key, Wish(), lambda step: None, remembered)
            shown.update()
