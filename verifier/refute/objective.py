"""How near each candidate comes to meeting the assumptions and one of the targets, as a number to climb on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from verifier.decide import logic
from verifier.decide.logic import Fact, Open
from verifier.language.stores import Store
from verifier.refute.program import CALL, ELEMENTS, Floats, Indices, NoFloats, Program, drawn_variables
from verifier.refute.repair import Repair
from verifier.refute.space import Space
from verifier.scalars.fixed_points import Bellman, Unknown
from verifier.scalars.symbolic import ONE, RELATIONS, Scalar, Symbolic, Variable, cone, is_nil, is_number

PARTS = 6
"""A gap is measured against one of so many parts of its comparison, against the greatest, or against 1 more than that.

A bound is nearly broken where the gap is small beside the bound, and not where both vanish. Which part is the bound is
not known, so each climber keeps to one measure.
"""
MEASURES = PARTS + 2
CLEAR, NOISE = 1e-7, 1e-11
"""Beside the size of its parts, a gap is taken to be not 0 above the first, and to be 0 below the second."""
SOLVING = 1e-13
"""Times the square of the greatest value with no horizon, this bounds what rounding does to a gap."""


class Scores(NamedTuple):
    """`margins` has a row for each target, in (−1, 1), and positive where it is met.

    `penalty` is 0 where every assumption is met, and below −2 elsewhere.
    """

    margins: Floats
    penalty: Floats

    def toward(self, targets: Indices) -> Floats:
        """Each candidate's score for its own target."""
        return np.where(self.penalty < 0, self.penalty, self.margins[targets, np.arange(len(targets))])

    @property
    def best(self) -> Floats:
        """Each candidate's score for whichever target it is nearest."""
        return np.where(self.penalty < 0, self.penalty, self.margins.max(0))


class Objective:
    """Scores points of the variables of `store` at which `assumed` holds and so does one of `targets`.

    `draws` lists the names of the draws in order, for `Repair`.
    """

    def __init__(self, store: Store, assumed: Fact, targets: Sequence[Fact], draws: Sequence[str]) -> None:
        self._atoms: list[Open] = []
        self._truths: list[Variable] = []
        required = list(map(self._degree, logic.conjuncts(assumed)))
        self._assumed, self.targets = len(self._atoms), len(targets)
        self._logic = Program([*map(self._degree, targets), *required], self._truths)
        parts = [x for atom in self._atoms for x in (*atom.args, *_parts(*atom.args))]
        self.space = Space(store, drawn_variables(parts))
        solutions = [x for x in cone(parts) if isinstance(x, Unknown) and isinstance(x.system, Bellman)]
        self._parts, self._program = len(parts), Program([*parts, *solutions], self.space.variables)
        relations = np.array([atom.op for atom in self._atoms])[:, None]
        self._strict, self._two_sided = np.isin(relations, (">", "!=")), np.isin(relations, ("==", "!="))
        self._signs = np.where(relations == "==", -1, 1)
        always = [*logic.conjuncts(assumed), *(logic.conjuncts(targets[0]) if len(targets) == 1 else ())]
        self.repair = Repair(self.space, [fact for fact in always if isinstance(fact, Open)], draws)

    def _degree(self, fact: Fact) -> Scalar:
        """How true `fact` is, in terms of how true its comparisons are."""
        if not isinstance(fact, Open):
            return ONE if fact else -ONE
        if fact.op in ("and", "or"):
            return Symbolic("min" if fact.op == "and" else "max", tuple(map(self._degree, fact.args)))
        if fact.op not in RELATIONS:
            raise NoFloats
        self._atoms.append(fact)
        self._truths.append(Variable("truth"))
        return self._truths[-1]

    def work(self, candidates: int) -> int:
        """What it costs to move, repair and score so many."""
        own = 25 * CALL + 40 * len(self._atoms) * candidates // ELEMENTS
        return own + sum(part.work(candidates) for part in (self._program, self._logic, self.space, self.repair))

    def __call__(self, batch: Floats, measures: Indices | None = None) -> Scores:
        """The scores of `batch`, each candidate by its own measure; or all by the last."""
        return self._scores(self._logic(self._degrees(self._program(self.space.inputs(batch)), measures)))

    def _degrees(self, values: Floats, measures: Indices | None) -> Floats:
        """How true each comparison is, in [−1, 1)."""
        error = SOLVING * np.square(values[self._parts :]).max(0, initial=0)
        values = values[: self._parts].reshape(len(self._atoms), 2 + PARTS, -1)
        gaps, parts = values[:, 0] - values[:, 1], abs(values[:, 2:])
        size = parts.max(1)
        scale, clear = size + 1, CLEAR * (size + 0.01) + error
        if measures is not None:
            own = parts[self._assumed :, np.minimum(measures, PARTS - 1), np.arange(len(measures))]
            whole = size[self._assumed :] + (measures > PARTS)
            scale[self._assumed :] = np.where(measures < PARTS, own, whole) + clear[self._assumed :]
        gaps = np.where(self._two_sided, abs(gaps) * self._signs, gaps)
        degrees = (gaps + np.where(self._strict, -clear, NOISE * (size + 1))) / scale
        return np.where(np.isfinite(degrees), degrees / (1 + abs(degrees)), -1)

    def _scores(self, truths: Floats) -> Scores:
        shortfall = np.minimum(truths[self.targets :], 0)
        penalty = (shortfall - 0.01 * (shortfall < 0)).sum(0)
        return Scores(truths[: self.targets], np.where(penalty < 0, penalty - 2, 0))

    def uphill(self, batch: Floats, measures: Indices, targets: Indices) -> Floats:
        """For each candidate, about the gradient of its score."""
        values = self._program(inputs := self.space.inputs(batch))
        truths = self._logic(degrees := self._degrees(values, measures))
        wanted = (truths < 0).astype(float)
        wanted[: self.targets] = (np.arange(self.targets)[:, None] == targets) & (self._scores(truths).penalty == 0)
        shares = self._logic.gradient(degrees, wanted)
        weights = np.zeros(values.shape)
        sides, seeds = (x[: self._parts].reshape(len(self._atoms), 2 + PARTS, -1) for x in (values, weights))
        seeds[:, 0] = shares * np.where(self._two_sided, np.sign(sides[:, 0] - sides[:, 1]) * self._signs, 1)
        seeds[:, 1] = -seeds[:, 0]
        own = slice(self._assumed, None), 2 + np.minimum(measures, PARTS - 1), np.arange(len(measures))
        ratios = (shares * degrees / (1.001 - abs(degrees)))[self._assumed :]
        seeds[own] = -ratios * np.sign(sides[own]) * (measures < PARTS)
        return self.space.batch(self._program.gradient(inputs, weights))


def _parts(left: Scalar, right: Scalar) -> list[Scalar]:
    """The two sides, and then the terms that they are sums of; repeated until there are `PARTS`."""
    parts, waiting = [], [left, right]
    for x in waiting:
        while not is_number(x) and x.op == "*" and is_number(x.args[1]):
            if abs(x.args[1]) != 1:
                break
            x = x.args[0]
        parts += [] if is_nil(x) else [x]
        waiting += x.args if not is_number(x) and x.op == "+" and len(waiting) + len(x.args) <= PARTS else ()
    return (parts * PARTS)[:PARTS]
