"""The benchmark that spoils claims makes each kind of change, in one place at a time."""

import ast

from benchmarks.spoil import KINDS, spoilt
from verifier import check, claim


@claim
def mean_of_squares(w):
    x, y = w.real("x", 0, 1), w.real("y", 0, 1)
    w.assume(y <= x)
    yield 2 * y**2 <= x**2 + x


def test_each_kind_of_change_is_made_and_checked():
    found = {
        (change.kind, ast.unparse(change.old), ast.unparse(change.new)): check(false_claim).verdict
        for change, false_claim in spoilt(mean_of_squares, most=9)
    }
    assert {kind for kind, _, _ in found} == set(KINDS)
    assert found["a constant", "2", "3"] == found["a hypothesis dropped", "w.assume(y <= x)", "None"] == "refuted"
    assert found["two objects swapped", "y", "x"] == "proved"
    assert check(mean_of_squares).verdict == "proved"
