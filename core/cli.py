"""The `headscope` command. Tables go to standard output as CSV; progress and notes go to standard error."""

from __future__ import annotations

import argparse
import csv
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import api, paths
from .errors import HeadscopeError
from .store.study import open_study

if TYPE_CHECKING:
    import pandas as pd

Arguments = argparse.Namespace


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args((sys.argv[1:] if argv is None else argv) or ["serve"])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough, as with `| head`. Python would complain again when it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (HeadscopeError, OSError) as error:
        _note(f"headscope: {error}")
        return 1
    except KeyboardInterrupt:
        _note("\nStopped. Finished work is kept; the same command resumes it.")
        return 130
    return 0


def _note(text: str) -> None:
    print(text, file=sys.stderr)


def _print(table: pd.DataFrame) -> None:
    table.to_csv(sys.stdout, index=False, float_format="%.6g", lineterminator="\n")


def _given(arguments: Arguments, *leave_out: str) -> dict[str, Any]:
    """The options that were typed, so that defaults are stated once, in the API."""
    return {
        name: value for name, value in vars(arguments).items() if value is not None and name not in ("run", *leave_out)
    }


def _serve(arguments: Arguments) -> None:
    from .server import serve

    sys.exit(serve(arguments.host, arguments.port, not arguments.no_browser))


def _studies(_: Arguments) -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerows([api.STUDY_COLUMNS, *api.study_rows()])


def _attribute(arguments: Arguments) -> None:
    study = api.attribute(**_given(arguments))
    _note(f"The study {study.name} is complete, in {study.folder}. Run `headscope` to see it.")


def _export(arguments: Arguments) -> None:
    _print(api.export(**_given(arguments)))
    if (status := open_study(arguments.study).status) != "complete":
        _note(f"The study is {status}, so some paradigms may be missing.")


def _pair(arguments: Arguments) -> None:
    options = _given(arguments, "deciding_heads")
    if arguments.head is not None:
        _print(api.attention(**options))
    else:
        _print((api.deciding_heads if arguments.deciding_heads else api.judge_pair)(**options))


def _rebuild(arguments: Arguments) -> None:
    from .pipelines.bundled import RECIPES, rebuild

    for name in arguments.names or RECIPES:
        _note(f"{name} is complete, in {rebuild(name, arguments.into).folder}.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="headscope",
        description="See which attention heads a language model's grammar depends on. With no command, opens the "
        "dashboard. Layers and heads count from 0: head 8.10 is layer 8, head 10.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[Arguments], None], summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(run=run)
        return sub

    def paradigms(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--paradigm", dest="paradigms", action="append", metavar="P", help="repeatable; default: all")

    def off(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--off", choices=["zero", "mean"], help="what a head gives when it is off (default: zero)")

    sub = command("serve", _serve, "open the dashboard")
    sub.add_argument("--host", default="127.0.0.1", help="default: this machine only")
    sub.add_argument("--port", type=int, help="default: the first free one from 8501")
    sub.add_argument("--no-browser", action="store_true", help="print the address, and open no browser")

    command("studies", _studies, "list the bundled studies and your own")

    sub = command("pairs", lambda given: _print(api.pairs(**_given(given))), "print a suite's minimal pairs")
    sub.add_argument("suite", metavar="SUITE", help="blimp or starter")
    paradigms(sub)

    sub = command("attribute", _attribute, "make or resume a study of Shapley head values")
    sub.add_argument("name", metavar="NAME")
    sub.add_argument("--model", metavar="ID", help="hub name or folder (default: the adapter's, or bert-base-cased)")
    sub.add_argument("--suite", help="blimp (default) or starter")
    paradigms(sub)
    sub.add_argument("--judge", metavar="J", help="classifier (default)")
    sub.add_argument("--adapter-from", metavar="STUDY", help="copy this study's classifier, and train none")
    sub.add_argument("--method", choices=["fast", "permutation"], help="default: fast; permutation is the paper's")
    sub.add_argument("--width", type=float, metavar="W", help="smoothing of accuracy (default: 1; the paper's: 0)")
    sub.add_argument("--seed", type=int, metavar="N", help="for training and sampling (default: 0)")
    sub.add_argument("--cross-pruning", action="store_true", help="also score each paradigm's top heads on all others")

    sub = command("export", _export, "print one of a study's tables")
    sub.add_argument("study", metavar="STUDY")
    sub.add_argument("table", choices=api.TABLES)
    sub.add_argument("--k", type=int, metavar="N", help="the number of clusters (default: 10)")
    sub.add_argument("--scaling", metavar="S", help="shape (default), paper-unit or paper")

    sub = command(
        "prune",
        lambda given: _print(api.prune(**_given(given), progress=sys.stderr.isatty())),
        "switch heads off and score the development pairs",
    )
    sub.add_argument("study", metavar="STUDY")
    sub.add_argument("--suite", help="default: the study's own")
    paradigms(sub)
    rule = sub.add_mutually_exclusive_group(required=True)
    rule.add_argument("--heads", metavar="8.8,11.4", help="these heads")
    rule.add_argument("--top", type=int, metavar="N", help="each paradigm's N most valuable heads")
    rule.add_argument("--bottom", type=int, metavar="N", help="its N least valuable heads")
    rule.add_argument("--special", type=int, metavar="N", help="the N heads most special to it")
    rule.add_argument("--random", type=int, metavar="N", help="N random heads")
    sub.add_argument("--mask-from", metavar="P", help="choose the heads by this paradigm's map, for all paradigms")
    sub.add_argument("--seed", type=int, metavar="N", help="which random draw (default: 1)")
    sub.add_argument("--sentences", action="store_true", help="a row for each pair, those that flipped first")
    off(sub)

    sub = command("pair", _pair, "judge your own pair, with and without some heads")
    sub.add_argument("study", metavar="STUDY")
    sub.add_argument("good", metavar="GOOD", help="the grammatical sentence")
    sub.add_argument("bad", metavar="BAD", help="the ungrammatical sentence")
    sub.add_argument("--heads", metavar="8.8,11.4", help="the heads to switch off")
    view = sub.add_mutually_exclusive_group()
    view.add_argument("--deciding-heads", action="store_true", help="what each head adds to this pair's margin")
    view.add_argument("--attention", dest="head", metavar="HEAD", help="where this head looks, word by word")
    off(sub)

    sub = command("rebuild", _rebuild, "make whatever is missing of the bundled studies")
    sub.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    sub.add_argument("--into", type=Path, default=paths.BUNDLED, metavar="FOLDER", help="default: the package's cache/")
    return parser
