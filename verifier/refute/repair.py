"""Moves candidates onto the constraints that random moves would never meet: equations, and bounds that are tight."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from verifier.decide.logic import Open
from verifier.refute.program import CALL, Floats, Program, drawn_variables
from verifier.refute.space import Space
from verifier.scalars.symbolic import Scalar

MAX_PIVOTS, MAX_DIRECTIONS, NEWTON_STEPS = 48, 400, 5
STEP, SOLVED = 2.0**-17, 1e-13
ROOM = 1e-4
"""How far past its bound a real is put, where the bound is strict."""


class Repair:
    """Solves the equations among `facts` for the latest draws in them, and sets each real that only bounds something,
    such as the ε of "distance ≤ ε", to the least value that it may have.
    """

    def __init__(self, space: Space, facts: Sequence[Open], draws: Sequence[str]) -> None:
        self._space = space
        self._directions: Floats = np.zeros((space.width, space.count, 0))
        self._slacks: dict[int, list[int]] = {}
        if equations := [fact for fact in facts if fact.op == "=="]:
            self._equations = self._gaps(equations)
            self._choose_pivots(equations, draws)
        bounds = [(fact, entry) for fact in facts if fact.op in (">=", ">") for entry in self._bounded_by(fact)]
        for index, (_, entry) in enumerate(bounds):
            self._slacks.setdefault(entry, []).append(index)
        if bounds:
            self._bounds = self._gaps([fact for fact, _ in bounds])
            self._room = np.array([[ROOM * (fact.op == ">")] for fact, _ in bounds])
            origin = self._generic()
            self._slopes = {
                e: self._slopes_at(self._bounds, origin, self._along(0, e)[..., None]) for e in self._slacks
            }

    def __bool__(self) -> bool:
        return bool(self._slacks or self._directions.size)

    def _gaps(self, facts: Sequence[Open]) -> Program:
        return Program([fact.args[0] - fact.args[1] for fact in facts], self._space.variables)

    def _entries(self, *scalars: Scalar) -> list[int]:
        return list(dict.fromkeys(self._space.places[x.serial][1] for x in drawn_variables(scalars)))

    def _bounded_by(self, fact: Open) -> list[int]:
        """The real that stands alone on one side of `fact`, if the other side is made of several other entries."""
        alone, rest = sorted(map(self._entries, fact.args), key=len)
        is_real = len(alone) == 1 and not self._space.entries[alone[0]][0][1] and self._space.sizes[alone[0]] <= 2
        return alone if is_real and rest[1:] and alone[0] not in rest else []

    def _generic(self) -> Floats:
        space = self._space
        return space.fitted(0.5 + np.random.default_rng(0).random((space.width, space.count, 1)))

    def _along(self, place: int, entry: int) -> Floats:
        """The direction in which one number grows. In a row, it does so at the cost of the last."""
        direction = np.zeros((self._space.width, self._space.count))
        direction[place, entry] = 1
        if self._space.entries[entry][1].row:
            direction[self._space.sizes[entry] - 1, entry] = -1
        return direction

    def _slopes_at(self, program: Program, batch: Floats, directions: Floats) -> Floats:
        """By differences. The axes are (root, direction, candidate)."""
        inputs, steps = self._space.inputs(batch), self._space.inputs(directions)
        steps = np.concatenate([np.zeros((len(steps), 1)), STEP * steps], 1)
        values = program((inputs[:, None] + steps[:, :, None]).reshape(len(inputs), -1))
        values = values.reshape(len(values), -1, batch.shape[2])
        return (values[:, 1:] - values[:, :1]) / STEP

    def _choose_pivots(self, equations: Sequence[Open], draws: Sequence[str]) -> None:
        """As many directions as the equations determine. First come the entries that stand alone on one side."""
        space, order = self._space, {name: place for place, name in enumerate(draws)}
        sides = [self._entries(side) for fact in equations for side in fact.args]
        alone = {side[0] for side in sides if len(side) == 1}
        entries = sorted(
            {entry for side in sides for entry in side if not space.entries[entry][1].vertex},
            key=lambda entry: (entry not in alone, -order.get(space.entries[entry][0][0], 0), entry),
        )
        places = [(i, e) for e in entries for i in range(space.sizes[e] - space.entries[e][1].row)][:MAX_DIRECTIONS]
        if not places:
            return
        directions = np.stack([self._along(*place) for place in places], 2)
        slopes = np.nan_to_num(
            self._slopes_at(self._equations, self._generic(), directions)[..., 0], posinf=0, neginf=0
        )
        kept: list[int] = []
        for index in range(len(places)):
            if len(kept) < MAX_PIVOTS and (length := np.linalg.norm(slopes[:, index])) > 1e-6:
                unit = slopes[:, index] / length
                slopes -= np.outer(unit, unit @ slopes)
                kept.append(index)
        self._directions = directions[..., kept]

    def work(self, candidates: int) -> int:
        """What it costs to repair the share of so many that is repaired."""
        pivots = self._directions.shape[2]
        newton = pivots and self._equations.work((pivots + 2) * candidates) + candidates * (1 + pivots**2 // 8)
        return 2 * newton + (self._bounds.work(candidates) + 20 * CALL if self._slacks else 0)

    def __call__(self, batch: Floats, which: NDArray[np.bool_]) -> None:
        """Repair the candidates `which`, in place."""
        if not self or not which.any():
            return
        part = batch[:, :, which]
        if self._directions.size:
            self._solve(part)
        gaps = self._bounds(self._space.inputs(part)) - self._room if self._slacks else None
        for entry, rows in self._slacks.items():
            assert gaps is not None
            slopes = self._slopes[entry][rows, 0]
            moves = -gaps[rows] / slopes
            move = moves[slopes[:, 0] > 0].max(0) if (slopes > 0).any() else moves.min(0)
            part[:, entry] += self._along(0, entry)[:, entry, None] * np.nan_to_num(move)
        batch[:, :, which] = self._space.fitted(part)

    def _solve(self, batch: Floats) -> None:
        """Newton's method, which on Bellman's equation is policy iteration."""
        unsolved = np.arange(batch.shape[2])
        for _ in range(NEWTON_STEPS):
            gaps = self._equations(self._space.inputs(batch[:, :, unsolved]))
            far = (abs(gaps).max(0) > SOLVED) & np.isfinite(gaps).all(0)
            if not (unsolved := unsolved[far]).size:
                return
            slopes = self._slopes_at(self._equations, batch[:, :, unsolved], self._directions).transpose(2, 1, 0)
            slopes = np.clip(np.nan_to_num(slopes), -1e6, 1e6)
            normal = slopes @ slopes.transpose(0, 2, 1)
            normal += 1e-13 * (1 + normal.max((1, 2), keepdims=True)) * np.eye(normal.shape[1])
            moves = np.linalg.solve(normal, slopes @ gaps[:, far].T[:, :, None])[..., 0]
            batch[:, :, unsolved] -= self._directions @ moves.T
