"""The Pruning page's switch that recolours the grid by what each remaining head contributes."""

from headscope.core.analysis.maps import HeadMap
from headscope.core.live import takeover
from headscope.core.serving.questions import Contributions, Score
from headscope.pages.widgets import frame, text, url
from headscope.pages.widgets.live import Live

NAMED = 3


def colouring(live: Live, score: Score) -> tuple[HeadMap, str]:
    """The colours of the grid, and their unit."""
    study = score.study
    stored = study.maps().mean([score.paradigm]), frame.unit(study)
    if not url.toggle("takeover", "Who takes over: colour the heads by what they contribute now"):
        text.caption("Orange heads help this paradigm most. A lesion is a set of neurons or heads found by a search.")
        return stored
    if (found := live.needed(Contributions(score), "Measuring the heads that are left…")) is None:
        return stored
    whole, now = found
    risen = [
        f"{study.grid.name(head)} ({whole.values[head]:z.2f} to {now.values[head]:z.2f})"
        for head in takeover.gains(whole, now)[:NAMED]
    ]
    finding = (
        f"These now contribute clearly more: {', '.join(risen)}." if risen else "No head contributes clearly more."
    )
    text.caption(
        f"{'Switch some parts off to see who stands in.' if score.ablation.is_empty else finding} The colours are "
        f"estimates, from the slope of the margin on up to {takeover.ITEMS} pairs, of what losing each head would cost."
    )
    return now, "Margin contributed now (nats)"
