"""A term means what it did when it was written, and only traced code says anything of symbols."""

import sysconfig
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from threading import Thread

import pytest

import verifier as v

TABLE = {
    0: {"stay": [("1/2", 0, 0), ("1/2", 1, 0)], "go": [(1, 1, 0)]},
    1: {"stay": [("1/2", 0, 1), ("1/2", 1, 1)], "go": [(1, 0, 1)]},
}


def checked(body):
    return v.check(v.claim(body))


def rarely_zero(w):
    return abs(w.real("x", 0, 1) - Fraction(3, 10))


@pytest.mark.parametrize("model", [lambda w: w.mdp("M"), lambda w: v.MDP(TABLE, "1/2")], ids=["drawn", "named"])
@pytest.mark.parametrize("part", ["gamma", "r", "Vstar"])
def test_an_mdp_cannot_be_changed(model, part):
    def body(w):
        before = (M := model(w)).Vstar
        setattr(M, part, getattr(M, part) / 2)
        yield before == M.Vstar

    assert f"`{part}` cannot change" in checked(body).reason


def test_a_stationary_distribution_keeps_its_policy():
    def body(w):
        M, choices = v.MDP(TABLE, "1/2"), {0: "stay", 1: "stay"}
        before = v.stationary(M, choices)
        choices[0] = "go"
        yield before == v.stationary(M, choices)

    assert checked(body).verdict == "refuted"


def test_the_function_of_a_derivative_assumes_nothing():
    def body(w):
        k = w.real("k", 0, 1)
        yield v.derivative(lambda p: w.assume(p * k < 1) or p * p, "1/2") * k < Fraction(9, 10)

    assert "cannot assume" in checked(body).reason


@pytest.mark.parametrize("part", ["pairs", "start", "openings"])
def test_a_chain_lists_only_what_can_happen(part):
    def verdict(weight):
        def body(w):
            rooms = v.mdp(
                {"a": {0: [(1, "a", 0)]}, "b": {0: [(1, "b", 1)]}}, start={"a": 1 - weight(w), "b": weight(w)}
            )
            yield v.term(len(getattr(v.laws.Chain(rooms, v.Policy.always(0)), part))) == 2

        return checked(body).verdict

    assert verdict(lambda w: Fraction(1, 2)) == "proved"
    assert verdict(rarely_zero) != "proved"


def in_a_pool(f):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(f).result()


def in_a_thread(f):
    found = []
    (worker := Thread(target=lambda: found.append(f()))).start()
    worker.join()
    return found[0]


LIBRARY = """
from concurrent.futures import ThreadPoolExecutor

def elsewhere(f):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(f).result()
"""
library = {"__name__": "workers", "__file__": f"{sysconfig.get_path('purelib')}/workers.py"}
exec(compile(LIBRARY, library["__file__"], "exec"), library)


@pytest.mark.parametrize("elsewhere", [in_a_pool, in_a_thread, library["elsewhere"]], ids=["pool", "thread", "library"])
def test_another_thread_proves_nothing_of_stand_ins(elsewhere):
    def of_a_horizon(w):
        m = w.horizon("m")
        yield (v.term(m) >= 100).implies(v.term(elsewhere(lambda: int(isinstance(m, int)))) == 0)

    def of_a_weight(w):
        mu = v.iid({0: {1: (p := rarely_zero(w)), 0: 1 - p}})
        yield v.term(elsewhere(lambda: max(branch.reward for branch in mu.step(0, 0)))) == 1

    assert checked(of_a_horizon).strength == "bounded"
    assert checked(of_a_weight).verdict != "proved"
    assert checked(lambda w: v.term(elsewhere(lambda: 1)) == 1).verdict == "proved"
