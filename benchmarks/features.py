"""Every feature through each interface that has it, cold and warm, on small and large inputs."""

import argparse
import shlex
from pathlib import Path

from playwright.sync_api import Browser, Page

from headscope.core.progress import note

from . import inputs, interfaces
from .browser import chromium
from .common import show
from .inputs import ZORRO
from .interfaces import FIGURE, Case, settle

OTHERS = ("tough_vs_raising_2", "ellipsis_n_bar_1")
VERBS = ("surprised", "frightened")
PADDING = "that the keeper of the old lighthouse on the northern cliff had been watching since early spring, " * 4
FILES = ("zorro0.xlsx", "zorro1.xlsx")
TABLE, FINDING = ".hs-table", ".hs-finding"


def upload(tab: Page, path: str) -> None:
    tab.locator("input[type=file]").set_input_files(sorted(Path(path).iterdir()) if Path(path).is_dir() else path)


def place(tab: Page, path: str) -> None:
    upload(tab, path)
    tab.get_by_role("button", name="Place my pairs").click()


def quick_look(tab: Page, path: str) -> None:
    upload(tab, path)
    tab.get_by_role("button", name="Score", exact=True).click()
    tab.get_by_role("button", name="as CSV").first.wait_for()


def start(tab: Page, path: str) -> None:
    tab.set_viewport_size({"width": 1280, "height": 1800})  # Scrolling closes an open list.
    upload(tab, path)
    settle(tab, "input[aria-label^=Name]")
    tab.get_by_role("combobox", name="Judge").click()
    tab.get_by_role("option", name="Borrow the classifier of bert", exact=True).click()
    settle(tab, "input[aria-label=Model]")
    _run_job(tab)


def erase(tab: Page, path: str) -> None:
    for label, typed in (
        ("Layers, such as", Path(path).name),
        ("Pairs of each task", "50"),
        ("Name of", Path(path).name),
    ):
        tab.get_by_label(label).fill(typed)
        tab.keyboard.press("Enter")
        tab.wait_for_timeout(300)
        settle(tab, FINDING)
    _run_job(tab)


def _run_job(tab: Page) -> None:
    tab.get_by_role("button", name="Start").click()
    tab.get_by_text(": running").wait_for()
    tab.get_by_text(": running").wait_for(state="detached")


def reading(size: str, files: tuple[str, str]) -> Case:
    return Case("Read pairs", size, files, "pairs {}", "pairs('{}')", "/Clusters?view=place", FINDING, upload)


def pruning(size: str, study: str, paradigms: tuple[str, str]) -> Case:
    command = f"prune {study} --paradigm {{}} --heads 3.1"
    python = f"prune('{study}', paradigms=['{{}}'], heads='3.1')"
    return Case("Prune", size, paradigms, command, python, f"/Pruning?study={study}&paradigm={{}}&off=3.1", TABLE)


def deciding(size: str, study: str, middle: str) -> Case:
    good, bad = (f"The herons {middle}{verb} {{0}} us." for verb in ("have", "has"))
    command, python = f"pair {study} '{good}' '{bad}' --deciding-heads", f"deciding_heads('{study}', '{good}', '{bad}')"
    page = f"/Pruning?study={study}&view=pair&good={good}&bad={bad}"
    return Case("A pair's heads", size, VERBS, command, python, page, long_text=bool(middle))


def entailing(size: str, middle: str) -> Case:
    premise, hypothesis = f"The herons {middle}were {{0}} by us.", "We {0} the herons."
    command = f"entail subjecthood '{premise}' '{hypothesis}' --eraser inlp"
    python = f"entail('subjecthood', '{premise}', '{hypothesis}', erasers=['inlp'])"
    page = f"/Erasure?view=pair&erasers=inlp&premise={premise}&hypothesis={hypothesis}"
    return Case("Erase in a pair", size, VERBS, command, python, page, long_text=bool(middle))


def exporting(feature: str, size: str, table: str, studies: tuple[str, str], page: str, ready: str = FIGURE) -> Case:
    return Case(feature, size, studies, f"export {{}} {table}", f"export('{{}}', '{table}')", page, ready)


def cases() -> list[Case]:
    studies, erasures = ("gpt2", "bert-paper"), ("subjecthood",) * 2
    rublimp, zorro = (str(inputs.suite(name)) for name in ("rublimp", "zorro"))
    probed = "The goose that the farmer {} bit a postman."
    return [
        Case("Help, Home", "", ("", ""), "--help", page="/"),
        Case("List studies", "", ("", ""), "studies", "studies()", "/Studies"),
        Case("Learn", "", ("head", "sampling"), page="/Learn?step={}"),
        exporting("Head values", "67 maps", "values", studies, "/Heads?study={}"),
        exporting("Clusters", "67 maps", "clusters", studies, "/Clusters?study={}"),
        exporting("Cluster tests", "67 maps", "cluster-tests", studies, "/Clusters?study={}&view=test"),
        exporting("Margins", "6,700 pairs", "items", studies, ""),
        exporting("Erasure results", "all", "downstream", erasures, "/Erasure"),
        exporting("Flipped pairs", "all", "flips", erasures, "/Erasure?view=flipped", ready=TABLE),
        Case("Report", "heads", studies, "report {} out.html", "report('{}', 'out.html')"),
        Case("Report", "erasure", erasures, "report {} out.html", "report('{}', 'out.html')"),
        Case("Export a study", "gpt2", studies, "export-study {} out.zip", "export_study('{}', 'out.zip')"),
        reading("30, Excel", FILES),
        reading("RuBLiMP, then Zorro", (rublimp, zorro)),
        pruning("BERT", "bert-paper", OTHERS),
        pruning("GPT-2", "gpt2", OTHERS),
        pruning("DistilBERT, Zorro", "distil", ZORRO),
        pruning("24 layers, Zorro", "deep", ZORRO),
        Case(
            "Prune",
            "50 pairs of 70 words",
            (0, 1),
            "prune bert --suite long{}.csv --heads 3.1",
            "prune('bert', suite='long{}.csv', heads='3.1')",
        ),
        deciding("BERT, 5 words", "bert-paper", ""),
        deciding("GPT-2, 70 words", "gpt2", PADDING),
        Case(
            "Generate",
            "GPT-2, a lesion",
            ("books", "keys"),
            "generate gpt2 'The {} on the table' --lesion subject_verb_agreement",
            "generate('gpt2', 'The {} on the table', lesion='subject_verb_agreement')",
        ),
        Case(
            "Score",
            "GPT-2, 30 of Zorro",
            FILES,
            "score {} --model openai-community/gpt2",
            "score('{}', model='openai-community/gpt2')",
            "/Studies?view=score",
            TABLE,
            act=quick_look,
        ),
        entailing("24 layers, 10 words", ""),
        entailing("24 layers, 75 words", PADDING),
        Case(
            "Probe a sentence",
            "24 layers",
            VERBS,
            f"probe subjecthood '{probed}'",
            f"probe('subjecthood', '{probed}')",
            f"/Erasure?view=sentence&sentence={probed}",
        ),
        Case(
            "Place",
            "30 of Zorro",
            FILES,
            "place {} --among gpt2",
            "place('{}', 'gpt2')",
            "/Clusters?view=place",
            act=place,
        ),
        Case(
            "New study",
            "30 of Zorro",
            FILES,
            "attribute s{0} --suite {0} --adapter-from bert",
            "attribute('s{0}', suite='{0}', adapter_from='bert')",
            "/Studies?view=heads",
            act=start,
        ),
        Case(
            "New erasure study",
            "1 layer, 100 pairs",
            (1, 2),
            "erase e{0} --layers {0} --limit 50",
            "erase('e{0}', layers=[{0}], limit=50)",
            "/Studies?view=erasure",
            act=erase,
        ),
    ]


def measure(case: Case, prepared: Path, browser: Browser, wanted: list[str]) -> dict[str, object]:
    ways = {
        "command": lambda home: interfaces.command_line(shlex.split(case.command.format(case.inputs[0])), home),
        "python": lambda home: interfaces.python(case, home),
        "page": lambda home: interfaces.page(case, home, browser),
    }
    row: dict[str, object] = {"feature": case.feature, "input": case.size}
    for name in (name for name in wanted if getattr(case, name)):
        with interfaces.home_like(prepared) as home:
            row |= {f"{name} {what}": round(number, 2) for what, number in sorted(ways[name](home).items())}
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", help="only those whose name and input contain one of these")
    parser.add_argument("--interface", action="append", choices=(every := ["command", "python", "page"]))
    given, prepared, rows = parser.parse_args(), inputs.prepare(), []
    chosen = [case for case in cases() if any(word in f"{case.feature} {case.size}" for word in given.features or [""])]
    with chromium() as opened:
        for case in chosen:
            rows.append(measure(case, prepared, opened, given.interface or every))
            note(str(rows[-1]))
    show("Seconds, and peak memory", rows)
