"""Whether a model can read the user's sentences. This is asked before hours of work meet them."""

from collections.abc import Sequence

from ..data.suites import OwnSuite, Suite
from ..errors import HeadscopeError
from ..models.checkpoints import Checkpoint
from ..models.judges import judge_kind

MOST_LISTED = 20


def check_readable(checkpoint: Checkpoint, judge: str, suite: Suite, paradigms: Sequence[str] = ()) -> None:
    """Refuse, by row, the sentences that the model cannot read whole."""
    if not isinstance(suite, OwnSuite):
        return
    from ..models.loading import sentence_lengths

    rows = suite.table[suite.table["paradigm"].isin(suite.select(paradigms))]
    lengths, room = sentence_lengths(checkpoint, [*rows["good"], *rows["bad"]], paired=judge_kind(judge).trained)
    lengths = lengths.reshape(2, -1)
    for fault, wrong in ((f"over {room} tokens", lengths.max(0) > room), ("no tokens", lengths.min(0) == 0)):
        if wrong.any():
            more = f"; and {wrong.sum() - MOST_LISTED:,} more" if wrong.sum() > MOST_LISTED else ""
            raise HeadscopeError(
                f"{checkpoint.name} cannot read these pairs, as a sentence has {fault}: "
                f"{'; '.join(rows['source'][wrong][:MOST_LISTED])}{more}.",
                "Change or remove them.",
            )
