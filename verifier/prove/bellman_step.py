"""Induction over the horizon: two values are related at every horizon if one generic block of steps keeps them so.

The hypothesis is W₁ = c·W₂ (or ≥, or ≤) for every filling of a pattern of states, with one block less to go. With none
to go both are 0. The step runs the ordinary definitions from the pattern, puts a free function U of the filling for W₂
and c·U, plus or minus a non-negative slack, for W₁, and compares the two sums.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

from verifier.constructions.rules import alike, require_action
from verifier.core.discount import Discount
from verifier.core.environment import Environment
from verifier.core.history import ANY
from verifier.core.policy import Policy
from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.decide.logic import Fact
from verifier.prove.patterns import Hole, fit, holes
from verifier.prove.sums import Sums
from verifier.prove.tracks import HIDDEN, Tracks
from verifier.scalars.symbolic import ONE, ZERO, Scalar, total
from verifier.tracing.opaque import NON_NEGATIVE, REAL, Alphabet, AnyHistory, Clock, Opaques, OutOfReach, Token


class Query(NamedTuple):
    """The arguments of a value."""

    environment: Environment
    policy: Policy | None
    discount: Discount
    horizon: Any
    history: Any
    action: Any


class Path(NamedTuple):
    """One way through a block: its discounted weight, the (state, memory) reached, and the rows drawn."""

    weight: Scalar
    place: tuple[Any, Any]
    rows: frozenset[Hashable]


class BellmanStep:
    """Proves relations between pairs of values."""

    def __init__(self, store: Opaques, sums: Sums, tracks: Tracks, decider: Decider, assumed: Fact) -> None:
        self._store, self._sums, self._tracks, self._decider, self._assumed = store, sums, tracks, decider, assumed

    def relate(self, first: Query, second: Query, factor: Scalar, slack: int) -> None:
        """Show that first − `factor`·second is 0, or has the sign of `slack`, at every horizon."""
        queries = first, second
        _require_aligned(first, second)
        openings: list[tuple[Any, Any]] = [(ANY, ANY)]
        if first.policy is None or second.policy is None:
            openings = [(action, action) for action in self._shared_actions(first, second, factor)]
        if first.action is not ANY or second.action is not ANY:
            openings.append((first.action, second.action))
        origins: dict[int, Hole] = {}
        patterns = [self._loosen(self._tracks.place(q.environment, q.policy, q.history), origins) for q in queries]
        self._store.rows.clear()
        while True:
            blocks = [list(map(self._block, queries, patterns, actions)) for actions in openings]
            closed = True
            for block in blocks:
                for side, (_, paths) in enumerate(block):
                    for path in paths:
                        patterns[side], filling = fit(self._store, patterns[side], path.place)
                        closed &= filling is not None
            if closed:
                break
        if not {id(hole) for hole in holes(patterns[1])} <= {id(hole) for hole in holes(patterns[0])}:
            raise OutOfReach("the states of the two sides were not found to move together")

        def later(side: int, path: Path) -> Scalar:
            filling = fit(self._store, patterns[side], path.place)[1]
            assert filling is not None
            worth = self._store.numbers(("U",), tuple(filling[id(hole)] for hole in holes(patterns[1])), REAL)[0]
            if side == 1:
                return worth
            return factor * worth + slack * self._store.numbers(("slack",), tuple(filling.values()), NON_NEGATIVE)[0]

        for block in blocks:
            left, right = (
                paid + total(path.weight * later(side, path) for path in paths)
                for side, (paid, paths) in enumerate(block)
            )
            if not any(self._holds((slack or 1) * (left - factor * right), slack, normal) for normal in (True, False)):
                raise OutOfReach("one generic step does not keep the relation between the two values")

    def _holds(self, gap: Scalar, slack: int, normalised: bool) -> bool:
        fact = logic.compare(">=" if slack else "==", self._sums.close(gap, normalised), ZERO)
        return (
            self._decider.prove(fact, self._assumed)
            if slack or self._assumed is not True
            else self._decider.certify(fact)
        )

    def _shared_actions(self, first: Query, second: Query, factor: Scalar) -> list[Any]:
        """Two maxima are related if Q* is for each action, provided that each is taken over what the agent knows."""
        actions: Any = first.environment.actions
        if first.environment.after is None or second.environment.after is None:
            raise OutOfReach(f"a maximum is taken where {HIDDEN}")
        if (
            first.policy is not second.policy
            or (first.action is ANY) != (second.action is ANY)
            or not alike(actions, second.environment.actions)
            or not first.horizon.scale == second.horizon.scale == 1
            or not self._decider.prove(logic.compare(">=", factor, ZERO), self._assumed)
        ):
            raise OutOfReach("the two sides do not maximise over the same actions at the same steps")
        return [self._store.letter(actions, self._store.fresh())] if isinstance(actions, Alphabet) else list(actions)

    def _loosen(self, place: Any, origins: dict[int, Hole]) -> Any:
        """Put one hole for each drawn machine's state, the same on both sides."""
        if isinstance(place, tuple):
            parts = [self._loosen(part, origins) for part in place]
            return place._make(parts) if hasattr(place, "_make") else tuple(parts)
        if isinstance(place, Token) and not isinstance(place, Hole) and place.head[0] in ("origin", "remember"):
            return origins.setdefault(id(place), Hole(self._store))
        return place

    def _block(self, query: Query, place: tuple[Any, Any], first: Any) -> tuple[Scalar, list[Path]]:
        """What one block of steps from `place` pays, and where it ends. `first` is its first action, if forced."""
        environment, policy, steps = query.environment, query.policy, query.horizon.scale
        age = Clock("#age", steps) if isinstance(query.history, AnyHistory) else 0
        paid, paths = [], [Path(ONE, place, frozenset())]
        for j in range(steps):
            now, later = query.discount.terms(Clock("#time", steps, j), age)
            longer = []
            for weight, (state, memory), rows in paths:
                forced = policy is None or (j == 0 and first is not ANY)
                choices = [(first, ONE)] if policy is None or forced else policy.act(memory)
                rows = self._drawing(rows)
                for action, chance in choices:
                    require_action(environment, action)
                    branches = environment._branches(state, action)
                    drawn = self._drawing(rows)
                    for b in branches:
                        joint = weight * chance * b.probability
                        paid.append(joint * now * b.reward)
                        following = b.state, policy and policy.update(memory, action, b.observation, b.shown)
                        longer.append(Path(joint * later, following, drawn))
            paths = longer
        return total(paid), paths

    def _drawing(self, rows: frozenset[Hashable]) -> frozenset[Hashable]:
        """Add the rows just asked for. A row's letters are named after it, so one path must not draw it twice."""
        new, self._store.rows = self._store.rows, []
        if not rows.isdisjoint(new):
            raise OutOfReach("one block draws twice from the same distribution")
        return rows.union(new)


def _require_aligned(*queries: Query) -> None:
    """Both sides must be at the start of the same block, with the same number of blocks to live."""
    if not all(isinstance(q.horizon, Clock) for q in queries) or len({q.horizon.base for q in queries}) > 1:
        raise OutOfReach("the two values do not run to one drawn horizon")
    starts = set[object]()
    for query in queries:
        history = query.history
        if isinstance(history, AnyHistory):
            whole = not history.suffix and all(len(block) == query.horizon.scale for block in history.blocks)
            starts.add(history.base if whole else False)
        else:
            starts.add(False if history else None)
    if len(starts) > 1 or False in starts:
        raise OutOfReach("the two values do not start at the same block of one drawn history")
