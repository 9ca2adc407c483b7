"""x = r + γPx with symbols in P: states are eliminated one by one, on sparse rows of coprime polynomials."""

from collections.abc import Sequence
from functools import reduce

from verifier.errors import IllFormed, TooLarge
from verifier.scalars.polynomials import Polynomial, Quotient, Ring
from verifier.scalars.symbolic import ONE, ZERO, Scalar, reciprocal
from verifier.solvers.systems import ENDLESS, OnDemand, Row

MAX_PRODUCT = 2_000_000_000
"""The most pairs of terms in one product."""
MAX_TERMS = 1_000_000
CONSTANT = -1

Line = dict[int, Polynomial]
"""The equation Σ line[j]·x[j] = 0, where x[CONSTANT] is 1."""


def eliminate(rows: Sequence[Row], rate: Scalar) -> Sequence[Scalar]:
    """The solution, in lowest terms. State 0 goes last, so its value needs no substitution back."""
    cells = [
        {CONSTANT: reward, **{j: rate * w for j, w in weights.items()}, i: rate * weights.get(i, ZERO) - ONE}
        for i, (reward, weights) in enumerate(rows)
    ]
    ring = Ring(x for line in cells for x in line.values())
    lines = {i: _primitive(_cleared({j: ring.quotient(x) for j, x in line.items()})[0]) for i, line in enumerate(cells)}
    users = {j: {i for i, line in lines.items() if j in line} for j in lines}
    done: list[tuple[int, Line]] = []
    while lines:
        state = min(lines, key=lambda i: (i == 0, len(lines[i]) * (len(users[i]) - 1), -i))
        pivot = lines.pop(state)
        if state not in pivot:
            raise IllFormed(ENDLESS)
        done.append((state, pivot))
        for i in users.pop(state):
            if i in lines and state in lines[i]:
                lines[i] = _without(state, lines[i], pivot)
                for j in lines[i].keys() & users.keys():
                    users[j].add(i)
        for j in pivot.keys() & users.keys():
            users[j].discard(state)
    solved: dict[int, Quotient] = {CONSTANT: (ring.one, ring.one)}

    def entry(wanted: int) -> Scalar:
        while wanted not in solved:
            state, line = done[-1]
            known, below = _cleared({j: solved[j] for j in line if j != state} | {CONSTANT: solved[CONSTANT]})
            top = sum((_times(line[j], x) for j, x in known.items() if j in line), start=0 * ring.one)
            solved[state] = ring.lowest_terms((-top, _times(below, line[state])))
            done.pop()
        top, bottom = solved[wanted]
        return ring.scalar(top) * reciprocal(ring.scalar(bottom))

    return OnDemand(len(rows), entry)


def _cleared(quotients: dict[int, Quotient]) -> tuple[Line, Polynomial]:
    """The numerators over the least common denominator, and that denominator."""
    below = reduce(lambda a, b: _times(a, b / a.gcd(b)), (bottom for _, bottom in quotients.values()))
    return {j: _times(top, below / bottom) for j, (top, bottom) in quotients.items()}, below


def _without(state: int, line: Line, pivot: Line) -> Line:
    shared = line[state].gcd(pivot[state])
    keep, take = pivot[state] / shared, line[state] / shared
    combined = {j: _times(keep, x) for j, x in line.items() if j != state}
    for j, x in pivot.items():
        if j != state:
            combined[j] = combined.get(j, 0) - _times(take, x)
    return _primitive(combined)


def _primitive(line: Line) -> Line:
    if not (cells := sorted((x for x in line.values() if not x.is_zero()), key=len)):
        raise IllFormed(ENDLESS)
    shared = reduce(lambda a, b: a if a.is_constant() else a.gcd(b), cells)
    shared *= cells[0].leading_coefficient() / shared.leading_coefficient()
    return {j: x / shared for j, x in line.items() if not x.is_zero()}


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(a) * len(b) > MAX_PRODUCT or len(product := a * b) > MAX_TERMS:
        raise TooLarge(f"the closed form would grow past {MAX_TERMS} terms; give some of the symbols values")
    return product
