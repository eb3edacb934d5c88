"""The whole `attribute` command on GPT-2 and four paradigms drawn at random, in plain evaluations for each map."""

import argparse

from headscope.core.seeds import generator

from .common import GPT2, attribution_items, command_line, plain_seconds, show

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="which paradigms")
    names = generator("timed paradigms", parser.parse_args().seed).choice(GPT2.suite().select(), 4, False).tolist()
    timing = command_line("attribute", "timed", "--model", GPT2.model.name, *(f"--paradigm={name}" for name in names))
    plain = sum(plain_seconds(GPT2, attribution_items(GPT2, name)) for name in names)
    show(", ".join(names), [timing | {"plain s": plain / 4, "plain evaluations a map": timing["seconds"] / plain}])
