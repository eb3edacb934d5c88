"""What a lesion does as its dose grows, what it costs each phenomenon, and where it lies."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..data import catalogue
from . import style

_PERPLEXITY = "#009988"
_LONGEST = 18
_DOSE_KEY = "Accuracy on held-out pairs of the target and of other phenomena. Dashed: the rise in perplexity."
_DISSOCIATION_KEY = "Points of accuracy lost on held-out pairs. Each search aimed to spare the other phenomena."


def dose_curve(rows: pd.DataFrame, kind: str, dose: int | None = None, title: str = "", height: int = 320) -> go.Figure:
    """`rows` has `size`, `target`, `others` and `perplexity`. A line marks `dose`, if one is given."""
    lines = [
        go.Scatter(
            x=rows["size"],
            y=rows[column],
            name=name,
            mode="lines+markers",
            line={"color": colour, "width": 3},
            hovertemplate=f"{name}, with %{{x}} {kind} off: %{{y:.0%}}<extra></extra>",
        )
        for column, name, colour in (("target", "Target", style.POSITIVE), ("others", "Others", style.NEGATIVE))
        if rows[column].notna().all()
    ]
    shapes = [style.level(0.5, "guessing")]
    optional = {"title": style.heading(title)} if title else {}
    if rows["perplexity"].notna().all():
        rise = rows["perplexity"] / rows["perplexity"].iloc[0] - 1
        lines.append(
            go.Scatter(
                x=rows["size"],
                y=rise,
                yaxis="y2",
                name="Perplexity",
                mode="lines+markers",
                line={"color": _PERPLEXITY, "width": 2, "dash": "dash"},
                customdata=rows["perplexity"],
                hovertemplate=f"Perplexity, with %{{x}} {kind} off: %{{customdata:.1f}} (%{{y:+.1%}})<extra></extra>",
            )
        )
        # The axis is never so short that a rise of a few percent would look like a collapse.
        span = [min(rise.min() - 0.02, -0.05), max(1.1 * rise.max(), 1)]
        axis = style.axis("Rise in perplexity", tickformat="+.0%", range=span, showgrid=False, zeroline=False)
        optional["yaxis2"] = axis | {"overlaying": "y", "side": "right", "tickmode": "auto", "color": _PERPLEXITY}
    if dose is not None:
        upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": dose, "x1": dose}
        shapes.append(upright | {"line": {"color": style.GREY, "width": 2}})
    return style.figure(
        lines,
        height,
        style.Saved(title or f"Dose curve: {kind} switched off in the order of their choice", _DOSE_KEY),
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        xaxis=style.axis(f"{kind.capitalize()} switched off", tickvals=list(rows["size"])),
        yaxis=style.axis("Accuracy", tickformat=".0%", range=[min(0.3, rows["target"].min() - 0.1), 1.02]),
        shapes=shapes,
        **optional,
    )


def dissociation(rows: pd.DataFrame) -> go.Figure:
    """`rows` has `lesion`, `phenomenon`, `pairs`, `baseline` and `pruned`. A cell is the accuracy lost, in points."""
    lesions, phenomena = list(rows["lesion"].unique()), list(rows["phenomenon"].unique())
    # Lesions that are named for a phenomenon come first and in its order, so that their targets form the diagonal.
    phenomena.sort(key=lambda name: lesions.index(name) if name in lesions else len(lesions))
    lost, hover = np.full((len(lesions), len(phenomena)), np.nan), [[""] * len(phenomena) for _ in lesions]
    for row in rows.to_dict("records"):
        y, x = lesions.index(row["lesion"]), phenomena.index(row["phenomenon"])
        lost[y, x] = 100 * (row["baseline"] - row["pruned"])
        lesion, phenomenon = style.titles([row["lesion"], row["phenomenon"]])
        hover[y][x] = (
            f"Lesion: {lesion}<br>{phenomenon}: {row['baseline']:.0%} to {row['pruned']:.0%} of {row['pairs']} pairs"
        )
    cells = go.Heatmap(
        z=lost,
        zmin=-50,
        zmax=50,
        colorscale=style.DIVERGING,
        showscale=False,
        xgap=1,
        ygap=1,
        text=[["" if np.isnan(cell) or abs(cell) < 5 else f"{cell:.0f}" for cell in row] for row in lost],
        texttemplate="%{text}",
        hovertext=hover,
        hovertemplate="%{hovertext}<extra></extra>",
        hoverongaps=False,
    )

    def named(title: str, names: list[str]) -> dict[str, object]:
        # Short names, and no colour bar, leave a phone room for the cells. Hovering gives the names in full.
        full = map(catalogue.title, names)
        short = [style.text(name if len(name) <= _LONGEST else f"{name[: _LONGEST - 1].rstrip()}…") for name in full]
        ticks = {"tickvals": list(range(len(names))), "ticktext": short, "tickfont": {"size": 12}}
        return style.axis(title, showgrid=False, zeroline=False) | ticks

    return style.figure(
        [cells],
        min(170 + 26 * len(lesions), 1400),
        style.Saved("What each lesion costs each phenomenon", _DISSOCIATION_KEY, wide=True),
        xaxis=named("…costs this so many points", phenomena) | {"tickangle": -90},
        yaxis=named("This lesion…", lesions) | {"autorange": "reversed"},
    )


def per_layer(counts: list[int], kind: str, height: int = 320) -> go.Figure:
    """Layers run downward, as they do in the grid of heads."""
    layers = list(range(len(counts)))
    bars = go.Bar(
        x=counts,
        y=layers,
        orientation="h",
        marker_color=style.POSITIVE,
        text=[count or "" for count in counts],
        textposition="outside",
        cliponaxis=False,
        hovertemplate=f"Layer %{{y}}: %{{x}} {kind} off<extra></extra>",
    )
    return style.figure(
        [bars],
        height,
        style.Saved(f"The lesion's {kind} in each layer"),
        xaxis=style.axis(f"{kind.capitalize()} off", range=[0, 1.2 * max(*counts, 1)], showticklabels=False),
        yaxis=style.axis("Layer", tickvals=layers, autorange="reversed"),
    )
