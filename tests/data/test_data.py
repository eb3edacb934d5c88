import json
import threading
from collections import Counter
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headscope import core
from headscope.core.data import catalogue, download
from headscope.core.data.suites import open_suite
from headscope.core.data.task import Item, Paradigm, folds
from headscope.core.heads import Grid

SPLITS = ("training", "development", "attribution")


def numbered(size):
    return Paradigm("p", "q", tuple(Item.pair(f"good {n}", f"bad {n}") for n in range(size)))


def test_a_thousand_pairs_split_as_in_the_paper_and_always_the_same_way():
    paradigm = numbered(1000)
    assert [len(paradigm.rows(split)) for split in SPLITS] == [800, 100, 100]
    assert paradigm.rows("attribution")[:5].tolist() == [835, 823, 285, 721, 208]


@given(st.integers(200, 1500))
def test_splits_are_apart_balanced_and_permuted_within_themselves(size):
    paradigm = numbered(size)
    rows = np.concatenate([paradigm.rows(split) for split in SPLITS])
    assert len(set(rows)) == len(rows)
    for split in SPLITS:
        minimal, permuted = paradigm.items(split), paradigm.items(split, permuted=True)
        assert all(item.good[5:] == item.bad[4:] for item in minimal)
        assert all(item.good[5:] != item.bad[4:] for item in permuted)
        assert {item.bad for item in permuted} == {item.bad for item in minimal}
        assert sum(item.good_first for item in permuted) == (len(permuted) + 1) // 2


def test_a_small_paradigm_is_not_split_and_its_halves_have_both_orders():
    paradigm = numbered(12)
    assert [len(paradigm.rows(split)) for split in SPLITS] == [0, 12, 12]
    orders = [item.good_first for item in paradigm.items("development")]
    assert set(Counter(zip(folds(12), orders, strict=True)).values()) == {3}


def test_starter_covers_every_paradigm_with_distinct_pairs():
    pairs = core.pairs("starter")
    assert list(pairs.columns) == ["paradigm", "phenomenon", "good", "bad"]
    assert pairs.groupby("paradigm").size().ge(12).sum() == 67
    assert not set(pairs["good"]) & set(pairs["bad"])
    assert not pairs.duplicated(["good", "bad"]).any()


def test_the_catalogue_has_the_papers_phenomena_with_names_and_descriptions():
    counts = Counter(catalogue.paradigms().values())
    assert [counts[name] for name in catalogue.phenomena()] == [2, 7, 7, 5, 8, 2, 7, 2, 8, 7, 4, 2, 6]
    names = [*catalogue.paradigms(), *catalogue.phenomena()]
    assert len({catalogue.title(name) for name in names}) == 80
    assert all(catalogue.description(name) and "_" not in catalogue.title(name) for name in names)


def test_blimp_loads_whole_and_shares_no_sentence_with_starter(blimp):
    pairs, starter = core.pairs("blimp"), core.pairs("starter")
    assert len(pairs) == 67000
    assert (pairs["good"] == pairs["bad"]).sum() == 7
    assert not {*starter["good"], *starter["bad"]} & {*pairs["good"], *pairs["bad"]}


@pytest.fixture
def mirror(no_blimp, monkeypatch):
    """A loopback server in place of BLiMP's host. The test says what it answers."""
    content = json.dumps({"sentence_good": "None.", "sentence_bad": "NA"}).encode()
    served = {"status": 200, "content": content, "requests": 0}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served["requests"] += 1
            self.send_response(served["status"])
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(served["content"])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HEADSCOPE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(download.hashes(), "blimp/wh_island.jsonl", sha256(content).hexdigest())
        yield served
        server.shutdown()


def test_a_paradigm_is_downloaded_once_and_only_when_needed(mirror):
    assert not open_suite("blimp").at_hand("wh_island")
    assert core.pairs("blimp", ["wh_island"])[["good", "bad"]].to_numpy().tolist() == [["None.", "NA"]]
    download.read("blimp/wh_island.jsonl")
    assert mirror["requests"] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"status": 404}, "Could not download"),
        ({"content": b"{"}, "Could not download"),
        ({"content": b"x" * 48}, "wrong SHA-256"),
    ],
)
def test_a_bad_download_is_explained_and_leaves_nothing(mirror, home, cli, change, cause):
    mirror.update(change)
    status, output, notes = cli("pairs", "blimp", "--paradigm", "wh_island")
    assert (status, output) == (1, "")
    assert cause in notes
    assert "--suite starter" in notes
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_the_users_own_copy_is_checked_and_never_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADSCOPE_DATA", str(tmp_path))
    with pytest.raises(core.HeadscopeError, match=r"has no blimp/wh_island\.jsonl"):
        core.pairs("blimp", ["wh_island"])
    (tmp_path / "blimp").mkdir()
    (tmp_path / "blimp/wh_island.jsonl").write_text("edited")
    with pytest.raises(core.HeadscopeError, match="hash is wrong"):
        core.pairs("blimp", ["wh_island"])
    assert (tmp_path / "blimp/wh_island.jsonl").read_text() == "edited"


def test_head_8_10_is_not_head_8_1():
    grid = Grid(12, 12)
    assert grid.parse("8.10, 8.1;8.1 [0.0]") == (0, 97, 106)
    with pytest.raises(core.HeadscopeError, match="as text"):
        grid.parse([8.10])


@pytest.mark.parametrize("name", ["12.0", "0.12", "8", "8.", "-1.0", "a.b", "1.2.3"])
def test_a_head_that_does_not_exist_is_named(name):
    with pytest.raises(core.HeadscopeError, match="There is no head"):
        Grid(12, 12).parse(name)


@given(st.sets(st.integers(0, 24 * 16 - 1)))
def test_head_names_survive_a_round_trip(heads):
    grid = Grid(24, 16)
    assert grid.parse(",".join(grid.names(heads))) == tuple(sorted(heads))
