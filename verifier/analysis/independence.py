"""Whether past rewards tell anything about the future of a finite-state environment, decided for all horizons.

If two possible histories differ only in rewards and predict differently, then a shortest such pair can be taken to
differ in one reward: change one at a time. So it is a common prefix, a step with two rewards, and a common suffix.
The gap between the two beliefs after that step is quadratic in the prefix's belief, and the suffix acts on the gap
linearly. Hence a basis of the squares of the prefixes' beliefs, and a basis of the gaps, stand for all histories.

The squares have up to n(n + 1)/2 dimensions for n states, so two cheaper proofs that no gap opens come first: one on
the states, and one on a basis of the beliefs themselves.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from itertools import combinations_with_replacement, count
from typing import NamedTuple

import networkx as nx

from verifier.analysis.integer_table import MAX_STATES, Block, Kernel, Move, Spend, direction
from verifier.core.aliases import Observation
from verifier.core.belief import chance
from verifier.core.environment import Environment
from verifier.core.history import ANY, History, Step
from verifier.core.unfolding import budget
from verifier.errors import InputError
from verifier.scalars.symbolic import Scalar
from verifier.solvers.spans import Span, Vector, primitive

MAX_WORK = 30_000_000
"""For each stage, in units of about one multiplication and addition."""


class Witness(NamedTuple):
    """Two possible histories with the same actions and observations, and the different `chances` they give `step`."""

    first: History
    second: History
    step: Step
    chances: tuple[Scalar, Scalar]


class Independence(NamedTuple):
    """`holds` is None if the work ran out. No witness has `length` steps or fewer; `length` is None if `holds`."""

    holds: bool | None
    witness: Witness | None
    length: int | None
    method: str

    @property
    def shortest(self) -> bool:
        """Whether there is a witness and none is shorter."""
        return self.witness is not None and len(self.witness.first) - 1 == self.length


def reward_independence(
    environment: Environment, max_work: int = MAX_WORK, max_states: int = MAX_STATES
) -> Independence:
    """Whether any two possible histories that differ only in the rewards shown predict alike (the class M*)."""
    if environment.signed:
        raise InputError("reward independence is about possible histories, which a signed kernel does not have")
    kernel = Kernel.of(environment, max_states)
    if not _telling(kernel.rows):
        return Independence(True, None, None, _ON_STATES)
    with suppress(_Spent):
        kernel = kernel.lumped(_budget(max_work // 4))
    group = [0] * len(kernel.rows)
    with suppress(_Spent):
        partners = kernel.confusable(spend := _budget(max_work))
        if not _telling_pair(kernel, partners, spend):
            return Independence(True, None, None, _ON_STATES)
        for number, component in enumerate(nx.connected_components(nx.Graph(dict(enumerate(partners))))):
            for state in component:
                group[state] = number
    search = _Search(environment, kernel)
    with suppress(_Spent):
        if search.among_beliefs(group, _budget(max_work)):
            return Independence(True, None, None, _ON_BELIEFS)
    with suppress(_Spent):
        if search.among_squares(_budget(max_work)):
            return Independence(True, None, None, _ON_SQUARES)
    if search.witness is None:
        return Independence(None, None, search.length, "the limit of work was reached")
    return Independence(False, search.witness, search.length, "two histories predict differently")


_ON_STATES = (
    "at every step, the actions and observations fix either the chances of the rewards or those of the next state"
)
_ON_BELIEFS = "no reward changes any belief in the span of those that can be reached"
_ON_SQUARES = "no gap that a reward opens between two beliefs ever changes a prediction"


class _Spent(Exception):
    """A stage has done all the work allowed."""


def _budget(most: int) -> Spend:
    return budget(most, "deciding reward independence", _Spent)


class _Factors:
    """The blocks met for one move. A reward tells nothing of the next state, from any weighted sum of their sources,
    if each block is (law of the reward) × (law of the next state), and all share the first or all share the second.
    """

    def __init__(self) -> None:
        self._rewards: set[Hashable] = set()
        self._successors: set[Hashable] = set()

    def tell(self, block: Block) -> bool:
        """Add `block`, and say whether a reward may now tell something."""
        successors = {direction(vector) for vector in block.values()}
        self._successors |= successors
        self._rewards.add(direction({reward: sum(vector.values()) for reward, vector in block.items()}))
        return len(successors) > 1 or min(len(self._rewards), len(self._successors)) > 1


def _telling(rows: list[dict[Move, Block]]) -> set[Move]:
    """The moves on which a reward may tell something, from a weighted sum of `rows`."""
    rewards: dict[Move, set[Hashable]] = {}
    for row in rows:
        for move, block in row.items():
            rewards.setdefault(move, set()).update(block)
    met = {move: _Factors() for move, shown in rewards.items() if len(shown) > 1}
    return {move for row in rows for move, block in row.items() if move in met and met[move].tell(block)}


def _telling_pair(kernel: Kernel, partners: list[set[int]], spend: Spend) -> bool:
    """Whether a reward may tell something from a belief on some state and those that can be confused with it."""
    moves = _telling(kernel.rows)
    rows = [{move: block for move, block in row.items() if move in moves} for row in kernel.rows]
    for states in dict.fromkeys(map(frozenset, partners)):
        spend(sum(10 + len(v) for state in states for block in rows[state].values() for v in block.values()))
        if _telling([rows[state] for state in states]):
            return True
    return False


class _Prefix(NamedTuple):
    opening: Observation
    steps: tuple[Step, ...]
    weights: Vector


class _Gap(NamedTuple):
    """`weights` is proportional to the difference between the beliefs after `first` and after `second`."""

    opening: Observation
    first: tuple[Step, ...]
    second: tuple[Step, ...]
    weights: Vector


class _Search:
    """The shortest `witness` so far, and the `length` up to which there is known to be none."""

    def __init__(self, environment: Environment, kernel: Kernel) -> None:
        self._environment, self._kernel = environment, kernel
        self.witness: Witness | None = None
        self.length = 0

    def among_beliefs(self, group: list[int], spend: Spend) -> bool:
        """Follow a basis of the beliefs; True if no reward tells anything. No belief spans two values of `group`."""
        met: dict[tuple[int, Move], _Factors] = {}
        silent, moves = True, _telling(self._kernel.rows)
        for length, rows in self._layers(lambda weights: weights, spend):
            silent = silent and not any(
                met.setdefault((group[min(prefix.weights)], move), _Factors()).tell(block)
                for prefix, row in rows
                for move, block in row.items()
                if move in moves
            )
            if silent:
                self.length = length
        return silent and self.witness is None

    def among_squares(self, spend: Spend) -> bool:
        """Follow a basis of the squares of the beliefs, which misses no witness; True if there is none."""

        def square(weights: Vector) -> Vector:
            spend(5 * len(weights) ** 2)
            pairs = combinations_with_replacement(sorted(weights.items()), 2)
            return {i * len(self._kernel.rows) + j: u * v for (i, u), (j, v) in pairs}

        if not self._settled():
            for length, _ in self._layers(square, spend):
                self.length = max(self.length, length)
                if self._settled():
                    break
        return self.witness is None

    def _settled(self) -> bool:
        return self.witness is not None and len(self.witness.first) <= self.length + 1

    def _layers(
        self, features: Callable[[Vector], Vector], spend: Spend
    ) -> Iterator[tuple[int, list[tuple[_Prefix, dict[Move, Block]]]]]:
        """Each length at which no witness turns up, with the rows of the prefixes one step shorter that were kept."""
        prefix_span, gap_span = Span(spend), Span(spend)
        prefixes = [_Prefix(seen, (), primitive(weights)) for seen, weights in self._kernel.starts.items()]
        gaps: list[_Gap] = []
        met: dict[Hashable, _Prefix] = {}
        for length in count(1):
            prefixes = [p for p in prefixes if met.setdefault(direction(p.weights), p) is p]
            prefixes = [prefixes[i] for i in prefix_span.extend([features(p.weights) for p in prefixes])]
            if not prefixes and not gaps:
                return
            rows = [(prefix, self._kernel.after(prefix.weights, spend)) for prefix in prefixes]
            gaps += [gap for prefix, row in rows for gap in _opened(prefix, row)]
            longer = []
            for i in gap_span.extend([gap.weights for gap in gaps]):
                opening, first, second, weights = gaps[i]
                for step, after in _steps(self._kernel.after(weights, spend)):
                    if sum(after.values()):
                        return self._found(opening, first, second, step)
                    if after := primitive(after):
                        longer.append(_Gap(opening, (*first, step), (*second, step), after))
            yield length, rows
            gaps = longer
            prefixes = [_Prefix(p.opening, (*p.steps, s), primitive(v)) for p, row in rows for s, v in _steps(row)]

    def _found(self, opening: Observation, first: tuple[Step, ...], second: tuple[Step, ...], step: Step) -> None:
        """Keep the witness, once the definition of conditional probability agrees with it."""
        one, other = (History(steps, opening if len(self._kernel.starts) > 1 else ANY) for steps in (first, second))
        chances = chance(self._environment, one, step), chance(self._environment, other, step)
        assert chances[0] != chances[1]
        self.witness = Witness(one, other, step, chances)


def _steps(row: dict[Move, Block]) -> Iterator[tuple[Step, Vector]]:
    return ((Step(*move, reward), vector) for move, block in row.items() for reward, vector in block.items())


def _opened(prefix: _Prefix, row: dict[Move, Block]) -> Iterator[_Gap]:
    """The gaps between the first reward of each move and each of its other rewards."""
    for move, block in row.items():
        (reward, u), *others = block.items()
        for other, v in others:
            mass_u, mass_v = sum(u.values()), sum(v.values())
            if gap := primitive({state: mass_v * u.get(state, 0) - mass_u * v.get(state, 0) for state in u | v}):
                first, second = ((*prefix.steps, Step(*move, shown)) for shown in (reward, other))
                yield _Gap(prefix.opening, first, second, gap)
