"""Formulas that are more than a comparison: well-formedness, dominance, reward independence, and "there exists"."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from verifier.analysis.dominance import Dominance, dominance
from verifier.analysis.independence import Independence, reward_independence
from verifier.core.belief import gather
from verifier.core.environment import Environment
from verifier.core.frozen import freeze
from verifier.core.frozen.callbacks import quantified
from verifier.core.letters import alphabet, in_order
from verifier.decide import logic
from verifier.decide.logic import Fact
from verifier.errors import IllFormed, TooLarge, calling
from verifier.language.named import RewardMap
from verifier.language.quantities import as_horizon
from verifier.language.terms import Formula, Term, formula, term
from verifier.scalars.symbolic import ONE, ZERO, Variable, bind_row, exact, total


def is_environment(kernel: Environment, m: int) -> Formula:
    """In the first `m` steps that `kernel` can reach, it has no negative weight and no mass above 1."""
    if as_horizon(m) is None:
        raise IllFormed("is_environment needs a number of steps")
    return Formula("is_environment", kernel, m, meaning=lambda *given: logic.every(_row_facts(*given)))


def _row_facts(kernel: Environment, m: int) -> Iterator[Fact]:
    """Each row is one, or is not reached. A state goes with the fact that every way to it has a weight of 0."""
    rows: list[tuple[Fact, list[tuple[object, Any]]]] = [
        (False, _merged((s._replace(weight=ONE), s.weight) for s in kernel.start))
    ]
    for depth in range(m + 1):
        ways: dict[Hashable, list[Fact]] = {}
        for unreached, row in rows:
            signs = [logic.compare(">=", weight, ZERO) for _, weight in row]
            yield logic.some(
                [logic.every([*signs, logic.compare(">=", 1 - total(w for _, w in row), ZERO)]), unreached]
            )
            for state, weight in row if depth < m else ():
                ways.setdefault(state, []).append(logic.some([unreached, logic.compare("==", weight, ZERO)]))
        rows = [
            (unreached, _merged((b._replace(probability=ONE), b.probability) for b in kernel.step(state, action)))
            for state, unreached in zip(ways, map(logic.every, ways.values()), strict=True)
            for action in kernel.actions
        ]


def _merged(weighted: Iterable[tuple[Any, Any]]) -> list[tuple[Any, object]]:
    """The (next state, weight) pairs, once branches that differ in nothing but their weights are added up."""
    return [(outcome.state, weight) for outcome, weight in gather(weighted).items()]


def decide_dominance(xi: Environment, mu: Environment, code: Any) -> Dominance:
    """The decided dominance, with its constant or its cycle."""
    if (found := dominance(xi, mu, code)) == Dominance():
        raise TooLarge("dominance was not decided: neither a constant nor a shrinking cycle was found")
    return found


def dominates(xi: Environment, mu: Environment, code: Callable[[Any], object] | None = None) -> Formula:
    """For some c > 0 and every history h, ξ(code(h)) ≥ c·μ(h). Both must have finitely many states."""
    code = freeze(code)
    return Formula("dominates", xi, mu, code, meaning=lambda *given: decide_dominance(*given).cycle is None)


def decide_independence(mu: Environment) -> Independence:
    """The decided reward independence, with its shortest witness if it fails."""
    if (found := reward_independence(mu)).holds is None:
        raise TooLarge(f"reward independence was decided only up to length {found.length}")
    return found


def reward_independent(mu: Environment) -> Formula:
    """Possible histories that differ only in their rewards predict alike, at every length. `mu` is finite-state."""
    return Formula("reward_independent", mu, meaning=lambda given: bool(decide_independence(given).holds))


class Cases(Formula):
    """A disjunction with one case for each map from `domain` to `codomain`, in the order of `itertools.product`."""

    __slots__ = ("codomain", "domain", "name")

    def __init__(
        self, name: str, domain: Sequence[object], codomain: Sequence[object], case: Callable[..., Formula]
    ) -> None:
        self.name, self.domain, self.codomain = name, domain, codomain
        super().__init__("or", *(_quantified(case, *images) for images in product(codomain, repeat=len(domain))))


def _quantified(statement: Callable[..., Formula], *chosen: object) -> Formula:
    """`statement`, built with the world closed: whatever it drew would be chosen before "there exists", not after."""
    with quantified():
        return formula(calling(statement, *chosen))


def exists(name: str, options: Iterable[object], statement: Callable[[Any], Formula]) -> Formula:
    """`statement(x)` holds for at least one x of `options`."""
    return Cases(name, (name,), in_order(options), statement)


def exists_map(name: str, rewards: Iterable[Any], statement: Callable[[RewardMap], Formula]) -> Formula:
    """`statement(code)` holds for at least one map from `rewards` to the bits 0 and 1."""
    domain = alphabet(map(exact, rewards))

    def case(*bits: int) -> Formula:
        def image(reward: object) -> int:
            if reward not in domain:
                raise IllFormed(f"the map {name} has no image for the reward {reward}")
            return bits[domain.index(reward)]

        return statement(RewardMap(name, image))

    return Cases(name, domain, (0, 1), case)


def exists_prior(name: str, size: int, statement: Callable[[list[Term]], Formula]) -> Formula:
    """`statement(weights)` holds for some `size` weights that sum to 1, none negative.

    Its refutation needs `statement` to be a conjunction of comparisons that are linear in the weights.
    """
    if size < 1:
        raise IllFormed("a prior needs at least one weight")
    if size == 1:
        return _quantified(statement, [term(1)])
    unknowns = [Variable(f"{name}[{i}]", ">=") for i in range(size)]
    bind_row(unknowns)
    weights = [Term("unknown", name, i, u, meaning=lambda _name, _i, x: x) for i, u in enumerate(unknowns)]
    body = _quantified(statement, weights)
    return Formula("exists_prior", name, unknowns, body, meaning=lambda _, xs, f: logic.exists(xs, f.evaluate()))
