"""A class of 30 on one server, over loopback.

Thirty browsers would use up the machine themselves, so each visitor speaks Streamlit's own protocol: it asks for a page
with an address, as a click does, and reads what the page sends back. The server runs whole pages as usual.
"""

import argparse
import asyncio
import re
import time
from collections import defaultdict
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from headscope import core
from headscope.core.studies.bundled import LESSON_PARADIGMS

from .browser import HEADSCOPE, server
from .common import GPT2, empty_home, show

VISITORS = 30
CHECKED = 60
STORED = [
    ("", {}),
    ("Heads", {"paradigm": "wh_island"}),
    ("Heads", {"paradigm": "binding", "map": "special"}),
    ("Clusters", {"k": "8"}),
    ("Clusters", {"view": "inspect"}),
    ("Erasure", {}),
    ("Erasure", {"view": "probes"}),
    ("Learn", {"step": "shapley"}),
]


class Class:
    def __init__(self, address: str, seconds: float, every: float) -> None:
        self.address, self.seconds, self.every = address, seconds, every
        self.times: dict[str, list[float]] = defaultdict(list)
        self.answers: list[tuple[str, list[str], str]] = []
        self.errors: list[str] = []
        self.queued = 0

    def connect(self) -> connect:
        return connect(
            self.address.replace("http", "ws") + "/_stcore/stream", max_size=None, ping_interval=None, proxy=None
        )

    async def open(
        self, socket: ClientConnection, page: str, state: dict[str, str], until: str = ""
    ) -> tuple[float, str]:
        """Seconds until the page has sent `until`, or else all of itself; and its last tiles.

        Like a reader, a visitor does not wait for the controls that follow a result.
        """
        request, start, seen, tiles, queued = BackMsg(), time.perf_counter(), None, "", False
        request.rerun_script.page_name, request.rerun_script.query_string = page, urlencode(state)
        await socket.send(request.SerializeToString())
        while not ForwardMsg.FromString(await socket.recv(decode=False)).HasField("new_session"):
            pass  # What is left of the page before.
        while not (message := ForwardMsg.FromString(await socket.recv(decode=False))).HasField("script_finished"):
            element = message.delta.new_element
            body = element.html.body * ("<style>" not in element.html.body)
            if element.HasField("exception") or ("hs-notice" in body and "This study is" not in body):
                self.errors.append(element.exception.message or body)
            tiles, queued = (
                body if "hs-tiles" in body and "Mean margin" in body else tiles,
                queued or "server is busy" in body,
            )
            if until and until in body and "→" in tiles:
                seen = time.perf_counter()
                break
        if until and seen is None:
            self.errors.append(f"No answer for {state}")
        self.queued += queued
        return (seen or time.perf_counter()) - start, tiles

    async def visit(self, number: int) -> None:
        rng = np.random.default_rng(number)
        paradigm, off = LESSON_PARADIGMS[number % len(LESSON_PARADIGMS)], list[str]()
        start, turns = time.perf_counter() + rng.uniform(0, self.every), int(self.seconds / self.every)
        async with self.connect() as socket:
            for turn, head in enumerate(rng.permutation(GPT2.grid.size)[:turns]):
                await asyncio.sleep(start + turn * self.every - time.perf_counter())
                off = [*off, GPT2.grid.name(head)]
                state = {"paradigm": paradigm, "off": ",".join(off)}
                seconds, tiles = await self.open(socket, "Pruning", state, f"Live, on BLiMP: {len(off)} head")
                self.times["live answers"].append(seconds)
                self.answers.append((paradigm, off, tiles))
                await asyncio.sleep(start + (turn + rng.uniform(0.3, 0.7)) * self.every - time.perf_counter())
                self.times["stored views"].append((await self.open(socket, *STORED[rng.integers(len(STORED))]))[0])

    async def run(self, process: psutil.Process) -> list[float]:
        """The teacher opens each page first. Gives the server's memory, in GB, each second."""
        async with self.connect() as socket:
            for page, state in [("Pruning", {}), *STORED]:
                await self.open(socket, page, state)
        memory, everybody = [], asyncio.gather(*map(self.visit, range(VISITORS)))
        while not everybody.done():
            memory.append(process.memory_info().rss / 1e9)
            await asyncio.sleep(1)
        await everybody
        return memory

    def wrong(self) -> int:
        """Among some answers that are computed again, alone."""
        count = 0
        for paradigm, off, tiles in self.answers[:: max(len(self.answers) // CHECKED, 1)]:
            row = core.prune(GPT2, heads=off, paradigms=[paradigm]).iloc[0]
            shown = [float(number) for number in re.findall(r"→ (-?[\d.]+)", tiles)]
            expected = [100 * row["pruned"], row["margin_after"]]
            # The page rounds to whole points, and a coin toss counts as half of one.
            if (np.abs(np.subtract(shown, expected)) > [0.51, 0.011]).any():
                print(f"{paradigm} with {off} off: shown {shown}, alone {expected}")
                count += 1
        return count


def measure(seconds: float, every: float) -> dict[str, object]:
    command = [*HEADSCOPE, "serve", "--no-browser", "--public-url", "http://localhost", "--port"]
    with empty_home() as environment, server(environment, command) as address:
        port = urlsplit(address).port
        (process,) = [each for each in psutil.Process().children() if f'"server.port": {port}' in each.cmdline()[-1]]
        memory = asyncio.run((room := Class(address, seconds, every)).run(process))
    row: dict[str, object] = {"answers": len(room.answers), "errors": len(room.errors), "saw a queue": room.queued}
    for kind, times in room.times.items():
        row |= {f"{kind}: median s": np.median(times), f"{kind}: 95% s": np.quantile(times, 0.95)}
    print(*set(room.errors), sep="\n")
    thirds = [max(part) for part in np.array_split(memory, 3)]
    with empty_home():
        return row | {"GB, by thirds": " ".join(f"{each:.2f}" for each in thirds), "wrong": room.wrong()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--every", type=float, default=20, help="seconds between one visitor's toggles")
    given = parser.parse_args()
    results = measure(given.seconds, given.every)
    show(f"{VISITORS} visitors, {given}", [{"what": what, "value": value} for what, value in results.items()])
