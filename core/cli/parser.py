"""The commands and their flags."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from ..ablation import GAMES, HEADS, NEURONS, WAYS_OFF
from ..api import erasure, languages, lesions, library, listening, making, pruning, scoring
from ..data.hints import Hints
from ..errors import HeadscopeError
from ..models.judges import JUDGES
from ..studies import tables
from . import commands
from .commands import Command, completing, printing, with_suite, writing
lazy from ..making.plan_erasure import parse_layers

Parser = argparse.ArgumentParser
type Add = Callable[[str, Command, str], Parser]
SUITE = "blimp, starter, multilingual, or a file or folder of your own"


def parser() -> Parser:
    top = Parser(
        prog="headscope",
        description="See which parts of a language model its grammar depends on. With no command, opens the "
        "dashboard. Layers and heads count from 0: head 8.10 is layer 8, head 10.",
    )
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, run: Command, summary: str) -> Parser:
        sub = subparsers.add_parser(name, description=summary, **{"help": summary} if summary else {})  # type: ignore[arg-type]
        sub.set_defaults(run=run)
        return sub

    for group in (_dashboard, _heads, _live, _lesions, _erasure, _library):
        group(add)
    return top


def _about_study(add: Add, name: str, run: Command, summary: str) -> Parser:
    sub = add(name, run, summary)
    sub.add_argument("study", metavar="STUDY")
    return sub


def _suite_flags(sub: Parser) -> None:
    sub.add_argument("--paradigm", dest="paradigms", action="append", metavar="P", help="repeatable; default: all")
    own = sub.add_argument_group("for designs, and for files whose layout is not recognised")
    for hint in fields(Hints):
        flag, meaning = f"--{hint.name.replace('_', '-')}", hint.metadata["meaning"]
        if hint.type is bool:
            own.add_argument(flag, action="store_true", default=None, help=meaning)
        else:
            own.add_argument(flag, metavar=hint.metadata["metavar"], help=meaning)


def _scheduler(sub: Parser) -> None:
    sub.add_argument("--scheduler", metavar="ADDRESS", help="send the work to this Dask scheduler")


def _lesion_flags(sub: Parser) -> None:
    sub.add_argument("--lesion", metavar="NAME", help="switch off this stored lesion's parts, besides any heads")
    sub.add_argument("--dose", type=int, metavar="N", help="only its first N parts (default: all)")


def _layers(text: str) -> list[int]:
    try:
        return parse_layers(text)
    except HeadscopeError as error:
        raise argparse.ArgumentTypeError(error) from error


def _dashboard(add: Add) -> None:
    sub = add("serve", commands.serve, "open the dashboard")
    sub.add_argument("--host", default="127.0.0.1", help="default: this machine only; 0.0.0.0 for a class")
    sub.add_argument("--port", type=int, help="default: the first free one from 8501")
    sub.add_argument("--public-url", metavar="URL", help="the address of a tunnel or proxy that leads here")
    sub.add_argument("--no-browser", action="store_true", help="print the address, and open no browser")

    sub = add("prepare", commands.prepare, "fetch what live work needs, so that it works with no network")
    sub.add_argument("--check", action="store_true", help="only list what is there and what is missing")
    sub.add_argument("--study", dest="studies", action="append", help="repeatable; default: the bundled ones")


def _heads(add: Add) -> None:
    sub = add("pairs", with_suite(printing(making.pairs)), "print a suite's pairs or designs, as they are understood")
    sub.add_argument("suite", metavar="SUITE", help=SUITE)
    _suite_flags(sub)

    run = with_suite(printing(scoring.score, progress=sys.stderr.isatty()))
    sub = add("score", run, "print each item's effect in bits, or each word's surprisal, and make no study")
    sub.add_argument("suite", metavar="SUITE", help=SUITE)
    sub.add_argument("--model", required=True, metavar="ID", help="hub name or folder, such as openai-community/gpt2")
    sub.add_argument("--revision", metavar="R", help="a branch, tag or commit of the model, such as step1000")
    table = sub.add_mutually_exclusive_group()
    table.add_argument("--words", action="store_true", help="a row for each word")
    table.add_argument("--regions", action="store_true", help="a row for each region, with the design's factors")
    table.add_argument("--summary", action="store_true", help="how often each formula holds, against chance")
    _suite_flags(sub)

    sub = add("attribute", with_suite(completing(making.attribute)), "make or resume a study of Shapley head values")
    sub.add_argument("name", metavar="NAME")
    sub.add_argument("--model", metavar="ID", help="hub name or folder (default: the adapter's, or bert-base-cased)")
    sub.add_argument("--revision", metavar="R", help="a branch, tag or commit of the model, such as step1000")
    sub.add_argument("--suite", help=f"{SUITE} (default: blimp)")
    _suite_flags(sub)
    sub.add_argument("--judge", metavar="J", help=f"{', '.join(JUDGES)} (default: classifier, if one can be trained)")
    sub.add_argument("--adapter-from", metavar="STUDY", help="copy this study's classifier, and train none")
    sub.add_argument("--method", choices=["fast", "permutation"], help="default: fast; permutation is the paper's")
    sub.add_argument("--game", choices=GAMES, help="give heads credit for the margin (default), or as the paper does")
    sub.add_argument(
        "--width", type=float, metavar="W", help="smoothing in the paper's game, which it selects (default: 1)"
    )
    sub.add_argument("--off", choices=WAYS_OFF, help="what a head gives when off (default: mean; zero for the paper)")
    sub.add_argument("--seed", type=int, metavar="N", help="for training and sampling (default: 0)")
    sub.add_argument("--cross-pruning", action="store_true", help="also score each paradigm's top heads on all others")
    _scheduler(sub)

    sub = add(
        "place", with_suite(printing(pruning.place, progress=True)), "find the paradigms that are most like yours"
    )
    sub.add_argument("suite", metavar="SUITE", help=SUITE)
    sub.add_argument("--among", required=True, metavar="STUDY", help="such as gpt2 or bert")
    sub.add_argument("--nearest", type=int, metavar="N", help="how many to list for each paradigm (default: 10)")
    sub.add_argument("--scaling", metavar="S", help="shape (default), paper-unit or paper")
    _suite_flags(sub)


def _live(add: Add) -> None:
    def off(sub: Parser) -> None:
        sub.add_argument(
            "--off", choices=WAYS_OFF, help="what a head gives when off (default: as for the study's maps)"
        )

    run = with_suite(printing(pruning.prune, progress=sys.stderr.isatty()))
    sub = _about_study(add, "prune", run, "switch heads off and score the development pairs")
    sub.add_argument("--suite", help=f"{SUITE} (default: the study's own)")
    _suite_flags(sub)
    rule = sub.add_mutually_exclusive_group()
    rule.add_argument("--heads", metavar="8.8,11.4", help="these heads")
    rule.add_argument("--top", type=int, metavar="N", help="each paradigm's N most valuable heads")
    rule.add_argument("--bottom", type=int, metavar="N", help="its N least valuable heads")
    rule.add_argument("--special", type=int, metavar="N", help="the N heads most special to it")
    rule.add_argument("--random", type=int, metavar="N", help="N random heads, from the layers of the top N")
    _lesion_flags(sub)
    sub.add_argument("--mask-from", metavar="P", help="choose the heads by this paradigm's map, for all paradigms")
    sub.add_argument("--seed", type=int, metavar="N", help="which random draw (default: 1)")
    sub.add_argument("--sentences", action="store_true", help="a row for each pair, those that flipped first")
    sub.add_argument("--controls", action="store_true", help="also score the controls, and say if the loss is specific")
    off(sub)

    sub = _about_study(add, "pair", commands.pair, "judge your own pair, with and without some heads")
    sub.add_argument("good", metavar="GOOD", help="the grammatical sentence")
    sub.add_argument("bad", metavar="BAD", help="the ungrammatical sentence")
    sub.add_argument("--heads", metavar="8.8,11.4", help="the heads to switch off")
    _lesion_flags(sub)
    view = sub.add_mutually_exclusive_group()
    view.add_argument("--deciding-heads", action="store_true", help="what each head adds to this pair's margin")
    view.add_argument("--attention", dest="head", metavar="HEAD", help="where this head looks, word by word")
    off(sub)

    sub = _about_study(add, "generate", printing(listening.generate), "let the whole and the pruned model write")
    sub.add_argument("prompt", metavar="PROMPT", help="a beginning, or for a masked model a sentence with ___ in it")
    sub.add_argument("--heads", metavar="8.8,11.4", help="the heads to switch off")
    _lesion_flags(sub)
    sub.add_argument("--words", type=int, metavar="N", help="how many to write (default: 12)")
    sub.add_argument("--likeliest", action="store_true", help="list the likeliest tokens at each step instead")
    off(sub)

    sub = _about_study(add, "profile", printing(listening.profile), "list the relations that heads' attention follows")
    sub.add_argument("--treebank", metavar="PATH", help="a CoNLL-U file or folder (default: English EWT)")


def _lesions(add: Add) -> None:
    sub = _about_study(add, "lesion", printing(lesions.lesion), "find the parts that carry just one piece of grammar")
    sub.add_argument("target", metavar="TARGET", help="a paradigm or a phenomenon of the study's suite")
    sub.add_argument("--parts", choices=[NEURONS, HEADS], help="default: neurons")
    sub.add_argument("--size", type=int, metavar="N", help="the most parts to take (default: 200 neurons, or 20 heads)")
    sub.add_argument("--name", help="to store it under (default: the target's)")

    run = printing(languages.transfer)
    sub = _about_study(add, "transfer", run, "find a lesion in one language, and score what it costs the others")
    sub.add_argument("language", metavar="LANGUAGE")
    sub.add_argument("--target", metavar="T", help="a construction or a phenomenon (default: all that are shared)")
    sub.add_argument("--parts", choices=[NEURONS, HEADS], help="default: neurons")
    sub.add_argument("--size", type=int, metavar="N", help="the most parts (default: 200 neurons or 20 heads)")

    sub = _about_study(add, "neuron", printing(lesions.neuron), "list the words that drive a neuron most")
    sub.add_argument("neurons", metavar="8:1532", help="its layer and its number; several are joined by commas")
    sub.add_argument("--words", type=int, metavar="N", help="how many for each neuron (default: 10)")


def _erasure(add: Add) -> None:
    def edits(sub: Parser, default: str) -> None:
        names = "inlp, inlp-centred, random, leace, random-matched, rlace or alterrep"
        sub.add_argument("--layers", type=_layers, metavar="9,12", help="default: all")
        sub.add_argument(
            "--eraser", dest="erasers", action="append", metavar="E", help=f"repeatable: {names} ({default})"
        )
        sub.add_argument("--strength", type=float, metavar="S", help="alterrep's: 0 erases, 1 mirrors (default)")

    sub = add("erase", completing(making.erase), "make or resume a study that erases a concept, layer by layer")
    sub.add_argument("name", metavar="NAME")
    sub.add_argument("--model", metavar="ID", help="an NLI model (default: FacebookAI/roberta-large-mnli)")
    sub.add_argument("--labels", type=lambda text: text.split(","), metavar="A,B,C", help="its outputs, in order")
    sub.add_argument("--treebank", metavar="PATH", help="a CoNLL-U file or folder (default: English EWT)")
    sub.add_argument("--concept", metavar="C", help="subjecthood (default), number, or a feature, as in Case=Nom,Acc")
    edits(sub, "default: the first four")
    tasks = "repeatable: mnli, hans-passive or hans (default: the first two)"
    sub.add_argument("--task", dest="tasks", action="append", metavar="T", help=tasks)
    sub.add_argument("--limit", type=int, metavar="N", help="pairs of each task (default: 2000)")
    sub.add_argument("--classifiers", type=int, metavar="N", help="INLP's, and so its directions (default: 30)")
    sub.add_argument("--seed", type=int, metavar="N", help="for the nouns and random directions (default: 0)")

    sub = _about_study(add, "entail", printing(erasure.entail), "predict your own premise and hypothesis under erasers")
    sub.add_argument("premise", metavar="PREMISE")
    sub.add_argument("hypothesis", metavar="HYPOTHESIS")
    edits(sub, "default: all")
    sub.add_argument("--directions", type=int, metavar="N", help="use only each eraser's first N")

    sub = _about_study(add, "probe", printing(erasure.probe), "say how subject-like each word is at each layer")
    sub.add_argument("sentence", metavar="SENTENCE")


def _library(add: Add) -> None:
    add("studies", commands.studies, "list the bundled studies and your own")

    sub = _about_study(add, "export", commands.export, "print one of a study's tables")
    sub.add_argument("table", choices=[*tables.exports(kind) for kind in tables.TABLES])
    sub.add_argument("--k", type=int, metavar="N", help="the number of clusters (default: 10)")
    sub.add_argument("--scaling", metavar="S", help="shape (default), paper-unit or paper")

    sub = _about_study(add, "report", writing(library.report), "write a study's figures and methods as one web page")
    sub.add_argument("file", metavar="FILE.html")

    _scheduler(_about_study(add, "resume", completing(making.resume), "finish or mend a study"))
    _scheduler(_about_study(add, "cross-prune", completing(making.cross_prune), "add cross-pruning to a study"))
    _scheduler(_about_study(add, "retrain", completing(making.retrain), "make a study's sibling, with another seed"))

    sub = _about_study(add, "export-study", writing(library.export_study), "write a whole study as one file")
    sub.add_argument("file", metavar="FILE.zip")
    sub = add("import-study", writing(lambda **given: library.import_study(**given).folder), "add a study from a file")
    sub.add_argument("file", metavar="FILE.zip")
    sub.add_argument("--name", help="default: the file's")
    sub.add_argument("--model", metavar="FOLDER", help="where its model is, if it was made from a folder elsewhere")
    sub = _about_study(
        add, "rename", writing(lambda **given: library.rename(**given).folder), "rename a study of yours"
    )
    sub.add_argument("name", metavar="NAME")
    sub = _about_study(add, "delete", commands.delete, "delete a study of yours, or a lesion")
    sub.add_argument("--lesion", metavar="NAME", help="delete only this lesion")
    sub.add_argument("--yes", action="store_true")
    sub = _about_study(add, "share", library.share, "let a classroom's visitors see a study of yours")
    sub.add_argument("--stop", dest="shared", action="store_false", help="hide it again")

    sub = add("rebuild", commands.rebuild, "make whatever is missing of the bundled studies")
    sub.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    sub.add_argument("--into", type=Path, metavar="FOLDER", help="default: the package's cache/")
    add("job", commands.job, "").add_argument("name")
