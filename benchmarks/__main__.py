"""Run the benchmarks, each in a process of its own, so that none inherits another's models or memory."""

import argparse
import subprocess
import sys

PARTS = (
    "features",
    "dashboard",
    "attribute",
    "shapley",
    "estimators",
    "clusters",
    "toggles",
    "uses",
    "live",
    "scoring",
    "designs",
    "runners",
    "training",
    "erasure",
    "lesions",
    "own_pairs",
    "classroom",
    "fidelity",
    "int8",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"{', '.join(PARTS)}; default: all")
parts = parser.parse_args().parts or PARTS
if failed := [part for part in parts if subprocess.call([sys.executable, "-m", f"benchmarks.{part}"])]:
    sys.exit(f"These failed: {', '.join(failed)}")
