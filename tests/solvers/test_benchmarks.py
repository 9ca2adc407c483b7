"""The benchmark compares like with like, and fails when the answers differ."""

import importlib
import random
from pathlib import Path

import pytest


@pytest.fixture
def benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    return lambda name: importlib.import_module(f"benchmarks.{name}")


def test_storm_gives_the_same_answers(benchmarks):
    pytest.importorskip("stormpy", reason="stormpy comes with the bench extra")
    made, rng = benchmarks("instances"), random.Random(0)
    for instance in (
        made.grid(rng, 10, 11),
        made.grid(rng, 5, 5, 80),
        made.sparse(rng, 20),
        made.grid_total(rng, 6, 7, "lake"),
        made.grid_total(rng, 6, 7, "costs"),
        made.grid_chain(rng, 3, symbolic=True),
        made.tiger(40),
        made.Identity(2, 2, ("0", "1/2", "1"), 2),
    ):
        ours, storm = (spell(work()) for work, spell in (benchmarks(s).prepare(instance) for s in ("ours", "storm")))
        assert ours == storm


def test_only_equal_answers_get_a_ratio(benchmarks):
    compare, ours = benchmarks("__main__").compare, {"seconds": 1, "megabytes": 1, "answer": "1/2"}
    assert compare("tiger", ours | {"seconds": 3}, ours)[1:] == (3, True)
    assert compare("tiger", ours | {"answer": "1/3"}, ours)[1:] == (None, False)
    assert compare("tiger", {"over": 60}, ours)[1:] == (None, True)
    assert compare("tiger", ours, {"over": 60})[1:] == (None, False)
