"""Numbers that are given by equations: above all, the solution of Bellman's equation.

Each is an `Unknown`, a variable whose one argument is its `System`; the system's arguments are the scalars that it
depends on. So a walk from the leaves up meets the inputs, then the system, then its unknowns. A prover takes an unknown
for a free variable and assumes `System.facts`. A search solves the system instead, and never draws the unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from verifier.scalars import tape
from verifier.scalars.symbolic import Scalar, Symbolic, Variable, cone, is_number, maximum, total

X = TypeVar("X")
Row = tuple[X, dict[int, X]]
"""An expected reward, and the weight of each next state."""
Successors = tuple[tuple[tuple[int, ...], ...], ...]
"""For each state and each of its rows, the states that can follow."""
Relation = tuple[str, Scalar, Scalar]
Solver = Callable[[Sequence[Sequence[Row[Scalar]]], Scalar], Sequence[Scalar]]


class Unknown(Variable):
    """The entry `index` of the solution of `system`."""

    __slots__ = ("index", "system")

    def __init__(self, system: System, index: int, sign: str = "") -> None:
        super().__init__("value", sign)
        self.args, self.system, self.index = (system,), system, index

    def redone(self, args: list[Any]) -> Scalar:
        """Its one argument is the system, which `System.redone` has made a solution."""
        return args[0][self.index]


class System(Symbolic):
    """Equations that determine `unknowns`, whatever its arguments are, if the side conditions met before it hold."""

    __slots__ = ("unknowns",)
    unknowns: tuple[Unknown, ...]

    def facts(self) -> list[Relation]:
        """What a prover may assume."""
        raise NotImplementedError

    def redone(self, args: list[Scalar]) -> Sequence[Scalar]:
        """The solution for other arguments: numbers for numbers, and else unknowns."""
        same = all(new is old for new, old in zip(args, self.args, strict=True))
        return self.unknowns if same else self.solved(args)

    def solved(self, inputs: list[Scalar]) -> Sequence[Scalar]:
        raise NotImplementedError


class Bellman(System):
    """x[i] is the greatest r + rate·Σ p[j]·x[j] over the rows (r, p) of state i.

    No weight is negative, a row's weights sum to at most 1, and 0 ≤ rate < 1.
    """

    __slots__ = ("_solver", "successors")

    def __init__(self, inputs: tuple[Scalar, ...], successors: Successors, solver: Solver) -> None:
        super().__init__("bellman", inputs)
        self.successors, self._solver = successors, solver
        self.unknowns = tuple(Unknown(self, i) for i in range(len(successors)))

    def arranged(self, inputs: Iterable[X]) -> tuple[list[list[Row[X]]], X]:
        """The rows of each state and the rate, with `inputs` in place of the arguments."""
        rest = iter(inputs)
        rate = next(rest)
        return [[(next(rest), {j: next(rest) for j in row}) for row in rows] for rows in self.successors], rate

    def backups(self, values: Sequence[Scalar]) -> list[list[Scalar]]:
        """For each state, r + rate·Σ p[j]·values[j] for each of its rows."""
        options, rate = self.arranged(self.args)
        return [[r + rate * total(w * values[j] for j, w in p.items()) for r, p in rows] for rows in options]

    def closed_form(self, inputs: list[Scalar]) -> Sequence[Scalar]:
        """The solution for these arguments as rational functions. It raises where there are none, or they are huge."""
        return self._solver(*self.arranged(inputs))

    def facts(self) -> list[Relation]:
        return [("==", x, maximum(qs)) for x, qs in zip(self.unknowns, self.backups(self.unknowns), strict=True)]

    def solved(self, inputs: list[Scalar]) -> Sequence[Scalar]:
        return bellman(*self.arranged(inputs), self._solver)


def bellman(options: Sequence[Sequence[Row[Scalar]]], rate: Scalar, solver: Solver) -> Sequence[Scalar]:
    """The solution of `Bellman`. With a claim's symbols it is unknowns, the same for the same equations."""
    inputs = (rate, *(x for rows in options for r, p in rows for x in (r, *p.values())))
    if not tape.is_recording() or all(map(is_number, inputs)):
        return solver(options, rate)
    successors = tuple(tuple(tuple(p) for _, p in rows) for rows in options)
    if (key := (Bellman, successors, structure(inputs))) not in tape.memo():
        tape.memo()[key] = Bellman(inputs, successors, solver)
    return tape.memo()[key].unknowns


def systems(roots: Iterable[Scalar]) -> list[System]:
    """The systems that `roots` depend on, each after those that it depends on itself."""
    return [node for node in cone(roots) if isinstance(node, System)]


def structure(roots: Sequence[Scalar]) -> Hashable:
    """Equal for two lists of scalars only if they are the same operations on the same variables."""
    places: dict[int, int] = {}
    distinct: dict[Hashable, int] = {}

    def place(x: Scalar) -> Hashable:
        return (x,) if is_number(x) else places[x.serial]

    for node in cone(roots, lambda x: () if isinstance(x, Variable) else x.args):
        form = node.serial if isinstance(node, Variable) else (node.op, *map(place, node.args))
        places[node.serial] = distinct.setdefault(form, len(distinct))
    return tuple(distinct), tuple(map(place, roots))
