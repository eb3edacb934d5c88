"""The results side of the Pruning page."""

from dataclasses import dataclass, replace

import pandas as pd
import streamlit as st

from headscope.core.analysis import pruning
from headscope.core.data.catalogue import title
from headscope.core.data.suites import SUITES
from headscope.core.figures import pruning as figures
from headscope.core.figures.style import phenomenon_colour
from headscope.core.pipelines import masks, questions, results
from headscope.core.pipelines.questions import Score
from headscope.core.store.study import Study

from . import downloads, frame, text, url
from .live import Live
from .text import Html, signed

WAITING = "…"


def usable_suite(live: Live, study: Study, paradigm: str, wanted: str) -> str | None:
    """The suite to score: `starter` if the wanted one cannot be had, and None while that is being found out."""
    if results.suite_of(study, wanted).at_hand(paradigm):
        return wanted
    fetch = questions.Sentences(study, wanted, paradigm)
    if live.error(fetch):
        return "starter"

    def fetching() -> None:
        if live.worker.answer(fetch):
            st.rerun()
        st.progress(0.0, f"Fetching {SUITES[wanted].title}")

    live.part([fetch], fetching)
    return None


def tiles(*contents: tuple[str, str, str]) -> None:
    cells = "".join(
        f"<div class='hs-tile'>{text.safe(label)}<b>{text.safe(value)}</b>{text.safe(detail)}</div>"
        for label, value, detail in contents
    )
    st.html(f"<div class='hs-tiles' aria-live='polite'>{cells}</div>")


def verdict(before: float, after: float) -> Html:
    """A tag for a pair, from its margins."""
    if before == after == 0:
        return Html("<span class='hs-tag'>tie</span>")
    if (before > 0) == (after > 0):
        return Html(f"<span class='hs-tag'>{'right' if after > 0 else 'wrong'}</span>")
    return Html(
        f"<span class='hs-tag {'hs-cool' if after > 0 else 'hs-warm'}'>now {'right' if after > 0 else 'wrong'}</span>"
    )


@dataclass(frozen=True)
class Results:
    live: Live
    score: Score

    @property
    def study(self) -> Study:
        return self.score.study

    def _summary(self, score: Score) -> "pd.Series[float] | None":
        pruned = self.live.value(score)
        return pruned.summary().iloc[0] if pruned else None

    def _stored(self) -> pd.DataFrame | None:
        """This paradigm's rows of the stored curves."""
        if self.score.paradigm not in self.study.finished("curves"):
            return None
        rows = results.curves(self.study)
        return rows[rows["paradigm"] == self.score.paradigm]

    def _recorded(self) -> "pd.Series[float] | None":
        """The stored result for this very mask, if it is a top-n preset."""
        score, rows, n = self.score, self._stored(), len(self.score.mask)
        if rows is None or score.off != "zero" or not results.is_split(self.study, score.paradigm):
            return None
        match = rows[(rows["draw"] == 0) & (rows["heads"] == n)]
        return (
            match.iloc[0] if len(match) and masks.choose(self.study, score.paradigm, "top", n) == score.mask else None
        )

    def readout(self, live_band: bool) -> None:
        score, model = self.score, questions.Model(self.study)
        draws = range(1, masks.RANDOM_DRAWS + 1) if live_band and score.mask else ()
        randoms = [
            replace(
                score,
                mask=masks.random_mask(self.study.grid, score.paradigm, len(score.mask), draw),
                priority=questions.SOON,
            )
            for draw in draws
        ]
        self.live.part([score, *randoms, model], lambda: self._readout(randoms, model))

    def _readout(self, randoms: list[Score], model: questions.Model) -> None:
        score, n = self.score, len(self.score.mask)
        row, source = self._summary(score), f"Live, on {SUITES[score.suite].title}"
        if error := self.live.error(score, model):
            text.notice(
                f"Live results are not available. {error} The top 1, 2, 5, 10 and 20 heads have recorded results."
            )
        if row is None and (error or self.live.worker.loading) and (row := self._recorded()) is not None:
            source = f"Recorded earlier on {SUITES[self.study.settings.suite].title}, not live"
        if row is None:
            blank = "–" if error else WAITING
            shown = [(label, blank, "") for label in ("Accuracy", "Change", "Mean margin")]
            source = "No result" if error else "Computing"
        else:
            right, pairs = int(row["right_before"]), int(row["pairs"])
            interval = f"95% interval {signed(100 * row['low'], '.0f')} to {signed(100 * row['high'], '.0f')}"
            now = right - int(row["lost"]) + int(row["gained"])
            shown = [
                ("Accuracy", f"{row['baseline']:.0%} → {row['pruned']:.0%}", f"{now} of {pairs} right, from {right}"),
                ("Change", f"{signed(100 * row['delta'], '.0f')} points", interval if n else "click a head"),
                (
                    "Mean margin",
                    f"{row['margin_before']:.2f} → {row['margin_after']:.2f}",
                    "how sure; 0 is a toss-up",
                ),
            ]
        tiles(*shown, self._band(randoms))
        if (loading := self.live.worker.loading) and self.live.worker.answer(model) is None:
            st.progress(loading[1], loading[0])
        outside = " These sentences are outside its training." * (score.suite != self.study.settings.training["suite"])
        text.caption(f"{source}: {n} head{'s' * (n != 1)} off in {frame.model_of(self.study)}.{outside}")

    def _band(self, randoms: list[Score]) -> tuple[str, str, str]:
        n, stored = len(self.score.mask), self._stored()
        if randoms:
            rows = [self._summary(each) for each in randoms]
            deltas, source = [row["delta"] for row in rows if row is not None], "live"
            if len(deltas) < len(rows):
                return f"{n} random heads", "–" if self.live.error(*randoms) else WAITING, ""
        elif n and stored is not None and n <= stored["heads"].max() and self.score.off == "zero":
            n = int(stored["heads"][stored["heads"] >= n].min())
            deltas = stored["delta"][(stored["heads"] == n) & (stored["draw"] > 0)].tolist()
            source = f"recorded on {SUITES[self.study.settings.suite].title}"
        else:
            return "Random heads", "–", "none recorded; Settings can score them live" if n else "shown for comparison"
        low, mean, high = (
            signed(100 * value, ".0f") for value in (min(deltas), sum(deltas) / len(deltas), max(deltas))
        )
        return f"{n} random head{'s' * (n != 1)}", f"{mean} points", f"{low} to {high} in {len(deltas)} draws, {source}"

    def sentences(self) -> None:
        def draw() -> None:
            if pruned := self.live.value(self.score):
                table = pruned.sentences()
                rows = (
                    (text.pair(good, bad), f"{before:.0%}\u00a0→\u00a0{after:.0%}", verdict(*margins))
                    for good, bad, before, after, *margins in table.drop(columns=["paradigm", "flipped"]).to_numpy()
                )
                header = [
                    f"{table['flipped'].sum()} of {len(table)} pairs flipped",
                    "Confidence in the grammatical one",
                    "Verdict",
                ]
                text.table(header, rows, tall=True)
                downloads.save("sentences", table.assign(suite=pruned.suite))
            elif not self.live.error(self.score):
                text.caption("Judging the pairs…")

        self.live.part([self.score], draw)

    def others(self) -> None:
        maps = results.maps(self.study)
        names = maps.paradigms
        if (
            url.switch(
                "others", "Score the mask on", {"each": "One paradigm of each phenomenon", "all": "All paradigms"}
            )
            == "each"
        ):
            firsts = {
                phenomenon: name for name, phenomenon in reversed(maps.phenomena.items()) if name != self.score.paradigm
            }
            names = [name for name in names if name in firsts.values()]
        if not self.score.mask:
            text.caption("Switch some heads off to see which other paradigms need them.")
            return
        scores = [replace(self.score, paradigm=name, priority=questions.LATER) for name in names]

        def draw() -> None:
            done = [pruned.summary() for pruned in map(self.live.value, scores) if pruned]
            table = pd.concat(done).sort_values("delta", kind="stable") if done else pd.DataFrame()
            rows = [
                (
                    title(row["paradigm"]),
                    f"{row['baseline']:.0%}\u00a0→\u00a0{row['pruned']:.0%} of {row['pairs']}",
                    Html(
                        f"<span class='hs-bar' style='width:{max(-row['delta'], 0) * 12:.2f}rem;"
                        f"background:{phenomenon_colour(maps.phenomena[row['paradigm']])}'></span>"
                        + signed(100 * row["delta"], ".0f")
                    ),
                )
                for row in table.to_dict("records")
            ]
            if error := self.live.error(*scores):
                text.notice(str(error))
            text.table(
                [f"{len(done)} of {len(scores)} paradigms scored", "Accuracy", "Change, in points"], rows, tall=True
            )
            if done and len(done) == len(scores):
                downloads.save("others", table)

        self.live.part(scores, draw)

    def curves(self) -> None:
        own = self._stored()
        if own is None:
            text.notice("This study has no pruning curve for this paradigm yet. Let it finish.")
            return
        every = results.curves(self.study)
        charts = [
            ("curve", own, "This paradigm"),
            ("mean-curve", every, f"Mean of {every['paradigm'].nunique()} paradigms"),
        ]
        for column, (name, rows, heading) in zip(st.columns(2), charts, strict=True):
            with column:
                downloads.chart(name, figures.curve(pruning.curve(rows), heading, 290), rows)
        text.caption(
            f"Recorded on {SUITES[self.study.settings.suite].title} pairs that did not choose the heads, with heads "
            f"set to zero. The grey band is the range of {masks.RANDOM_DRAWS} random draws."
        )
