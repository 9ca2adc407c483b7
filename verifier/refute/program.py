"""A graph of scalars, evaluated in floats at many points at once. It only guides a search, and decides nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from verifier.scalars.fixed_points import Bellman, Unknown
from verifier.scalars.piecewise import Select
from verifier.scalars.rational import Rational
from verifier.scalars.symbolic import RELATIONS, Enclosure, Scalar, Symbolic, Variable, cone, is_number

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Rule: TypeAlias = Callable[[Floats], Floats]
"""From the arguments of some nodes to their values. The last axis goes over the points."""

CALL, ELEMENTS = 4, 400
"""The work of a call to NumPy, and the number of floats that make one unit of work."""
TIE = 1e-12
MAX_IMPROVEMENTS, MAX_STATES = 12, 100

RULES: dict[str, Rule] = {
    "+": lambda xs: xs.sum(0) if len(xs) > 2 else xs[0] + xs[1],
    "*": lambda xs: xs[0] * xs[1],
    "^": lambda xs: xs[0] ** xs[1],
    "1/": lambda xs: 1 / xs[0],
    "max": lambda xs: xs.max(0),
    "min": lambda xs: xs.min(0),
    "ln": lambda xs: np.log(xs[0]),
}


def _extreme(xs: Floats, values: Floats) -> Floats:
    attains = xs == values
    return attains / np.maximum(attains.sum(0), 1)


SLOPES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": lambda xs, _: np.ones_like(xs),
    "*": lambda xs, _: xs[::-1],
    "^": lambda xs, _: np.stack([xs[1] * xs[0] ** (xs[1] - 1), 0 * xs[1]]),
    "1/": lambda _, values: -np.square(values)[None],
    "max": _extreme,
    "min": _extreme,
    "ln": lambda xs, _: 1 / xs,
}
"""From the arguments and values of some nodes to their partial derivatives. Any other operation counts as constant."""


class NoFloats(Exception):
    """The scalars are too many, or hold a variable that is not drawn, an operation with no rule or a huge number."""


def _select(relation: str, xs: Floats) -> Floats:
    return np.where(RELATIONS[relation](np.where(abs(xs[0]) < TIE, 0, xs[0]), 0), xs[1], xs[2])


RULES |= {f"select {relation}": partial(_select, relation) for relation in RELATIONS}


def _evaluation(rows: Floats) -> Floats:
    """The x with x = r + Wx, where each of `rows` is W's row and then r. I − W is diagonally dominant."""
    size = len(rows)
    system = np.eye(size, size + 1)[:, :, None] - rows
    for k in range(size):
        pivot = system[k] / system[k, k]
        system -= system[:, k, None] * pivot
        system[k] = pivot
    return -system[:, size]


def _bellman(shape: tuple[int, int], xs: Floats) -> Floats:
    """Policy iteration. `xs` is the rate, and then for each option and state the weights and the reward."""
    (options, size), points = shape, xs.shape[-1]
    rows = xs[1:].reshape(options, size, size + 1, points)
    rows[:, :, :size] *= xs[0]
    values = _evaluation(chosen := rows[0])
    for _ in range(MAX_IMPROVEMENTS if options > 1 else 0):
        q, best = (rows[:, :, :size] * values).sum(2) + rows[:, :, size], values + TIE * (1 + abs(values))
        if not (q > best).any():
            break
        for option in range(options):
            chosen = np.where((q[option] > best)[:, None], rows[option], chosen)
            best = np.maximum(best, q[option])
        values = _evaluation(chosen)
    return values


class Program:
    """Computes `roots` from `inputs`. The nodes of one depth and one operation take one call to NumPy between them."""

    def __init__(self, roots: Sequence[Scalar], inputs: Sequence[Variable]) -> None:
        self._inputs = len(inputs)
        self._slots = {variable.serial: slot for slot, variable in enumerate(inputs)}
        self._numbers: dict[Rational | float, int] = {0: len(inputs)}
        self._steps: list[tuple[str, Rule, Indices, slice]] = []
        groups = self._grouped(roots)
        self._size = self._inputs + len(self._numbers)
        self._calls, self._elements = 2, len(roots)
        for (_, op, arity), nodes in sorted(groups.items()):
            if op == "bellman":
                for node in nodes:
                    assert isinstance(node, Bellman)
                    self._add_equation(node)
            elif op in RULES:
                self._add(op, arity, nodes)
            else:
                raise NoFloats
        self._roots = np.array(list(map(self._slot, roots)), np.intp)
        try:
            self._constants = np.array(list(map(float, self._numbers)))[:, None]
        except OverflowError as error:
            raise NoFloats from error

    def _grouped(self, roots: Sequence[Scalar]) -> dict[tuple[int, str, int], list[Symbolic]]:
        """The nodes by depth, operation and number of arguments. Each number that they hold gets a slot."""
        groups: dict[tuple[int, str, int], list[Symbolic]] = {}
        depths, numbers = dict.fromkeys(self._slots, 0), self._numbers
        for node in [*cone(roots, known=self._slots), whole := Symbolic("roots", tuple(roots))]:
            depth = 0
            for x in node.args:
                if is_number(x):
                    numbers.setdefault(x, self._inputs + len(numbers))
                elif (below := depths[x.serial]) > depth:
                    depth = below
            if isinstance(node, Enclosure):  # any point of so tight an interval will do
                self._slots[node.serial] = numbers.setdefault(0.5, self._inputs + len(numbers))
            elif node.op != "cut" and node is not whole and not isinstance(node, Unknown):
                depth, op = depth + 1, f"select {node.relation}" if isinstance(node, Select) else node.op
                arity = 1 << (len(node.args) - 1).bit_length() if op in ("+", "max", "min") else len(node.args)
                groups.setdefault((depth, op, arity), []).append(node)
            depths[node.serial] = depth
        return groups

    def _slot(self, x: Scalar) -> int:
        while not is_number(x) and x.op == "cut":
            x = x.args[0]
        if is_number(x):
            return self._numbers[x]
        return self._slots[x.system.serial] + x.index if isinstance(x, Unknown) else self._slots[x.serial]

    def _add(self, op: str, arity: int, nodes: list[Symbolic]) -> None:
        rows = [list(map(self._slot, node.args)) for node in nodes]
        padded = [row + [self._numbers[0] if op == "+" else row[0]] * (arity - len(row)) for row in rows]
        self._slots.update((node.serial, self._size + place) for place, node in enumerate(nodes))
        self._step(op, RULES[op], np.array(padded, np.intp).T.copy(), len(nodes))

    def _add_equation(self, system: Bellman) -> None:
        if len(system.unknowns) > MAX_STATES:
            raise NoFloats
        states, rate = system.arranged(map(self._slot, system.args))
        size, options, zero = len(states), max(map(len, states)), self._numbers[0]
        rows = [rows[option % len(rows)] for option in range(options) for rows in states]
        slots = [rate, *(slot for r, p in rows for slot in (*(p.get(j, zero) for j in range(size)), r))]
        self._slots[system.serial] = self._size
        self._step(system.op, partial(_bellman, (options, size)), np.array(slots, np.intp), size)
        rounds = 1 if options == 1 else 3
        self._calls += rounds * (2 * size + 2 * options)
        self._elements += rounds * (size**3 + 2 * len(slots))

    def _step(self, op: str, rule: Rule, arguments: Indices, results: int) -> None:
        self._steps.append((op, rule, arguments, slice(self._size, self._size + results)))
        self._size += results
        self._calls += 1
        self._elements += arguments.size + results

    def work(self, points: int) -> int:
        """What one call on so many points costs."""
        return CALL * self._calls + self._elements * points // ELEMENTS

    def __call__(self, inputs: Floats) -> Floats:
        """A row for each root, from a row for each input. What is not defined at a point is not finite there."""
        return self._values(inputs).take(self._roots, 0)

    def _values(self, inputs: Floats) -> Floats:
        values = np.empty((self._size, inputs.shape[1]))
        values[: self._inputs] = inputs
        values[self._inputs : self._inputs + len(self._constants)] = self._constants
        for _, rule, arguments, results in self._steps:
            values[results] = rule(values.take(arguments, 0))
        return values

    def gradient(self, inputs: Floats, weights: Floats) -> Floats:
        """For each input, the derivative in it of the sum of the roots with these `weights`, by backpropagation."""
        values, points = self._values(inputs), np.arange(inputs.shape[1])
        slopes = np.zeros(values.shape)

        def add(slots: Indices, amounts: Floats) -> None:
            np.add.at(slopes.ravel(), (slots[..., None] * len(points) + points).ravel(), amounts.ravel())

        add(self._roots, weights)
        for op, _, arguments, results in reversed(self._steps):
            if op in SLOPES:
                add(arguments, SLOPES[op](values.take(arguments, 0), values[results]) * slopes[results])
        return np.nan_to_num(slopes[: self._inputs], posinf=0, neginf=0)


def drawn_variables(roots: Sequence[Scalar]) -> list[Variable]:
    """The variables that `roots` depend on, less those that a system or a logarithm determines."""
    return [x for x in cone(roots) if isinstance(x, Variable) and not isinstance(x, Unknown | Enclosure)]
