"""Storm's side: its exact and parametric engines, at the fastest settings that we know.

Storm does not discount exactly, so each step ends the run with probability 1 − γ.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import stormpy
from gmpy2 import mpq
from stormpy.numbers.developer import cln

from benchmarks.answers import rational_function
from benchmarks.instances import Affine, Chain, Identity, Mdp, Pomdp

Row = tuple[Any, dict[int, Any]]
"""An expected reward, and the probability of each next state."""
UNTIL_THE_END = '[F "end"]'


def prepare(instance: Any) -> tuple[Callable[[], Any], Callable[[Any], str]]:
    """The work to time, and the way to spell its result. Storm is handed each row ready summed, outside the timing."""
    _environment()
    match instance:
        case Mdp(table, start, gamma, horizon):
            rows = [
                [_summed((mpq(p), to, mpq(r)) for p, to, r in row) for row in table[state].values()]
                for state in range(len(table))
            ]
            if gamma == 1:
                return lambda: _total(rows), str
            if start == {0: 1}:
                return lambda: _optimum(rows, 0, gamma, horizon), lambda result: str(mpq(str(result)))
            rows.append([(0, start)])  # one more step, which draws the start
            return (
                lambda: _optimum(rows, len(table), gamma, horizon and horizon + 1),
                lambda result: str(mpq(str(result)) / gamma),
            )
        case Pomdp():
            rows = _belief_dag(instance)
            return lambda: _optimum(rows, 0, instance.gamma, None), lambda result: str(mpq(str(result)))
        case Chain(table, policy):
            return lambda: _closed_form([table[state][policy[state]] for state in table]), _spell
        case Identity():
            return lambda: _identity(instance), str
    raise TypeError(instance)


def forget() -> None:
    """Storm's cache of factorisations cannot be emptied, so a second run may gain from the first."""


@cache
def _environment() -> Any:
    stormpy.developer.set_from_exploded_string(["--minmax:method", "vi-to-pi"])
    made = stormpy.developer.EnvironmentBuilder.build_environment()
    made.solver().force_exact = True
    return made


def _summed(branches: Iterable[tuple[Any, int, Any]], zero: Any = 0) -> Row:
    reward, moves = zero, {}
    for chance, to, paid in branches:
        reward, moves[to] = reward + chance * paid, moves.get(to, zero) + chance
    return reward, moves


def _solve(states: Sequence[Sequence[Row]], start: int, kind: Any, query: str) -> Any:
    """Ask `query` of rows of Storm's numbers. The last state is the end."""
    choosing = query.startswith(("Rmax", "Rmin"))
    builder, paid = stormpy.datastructures.SparseMatrixBuilder[kind](0, 0, 0, False, choosing, 0), []
    for rows in states:
        if choosing:
            builder.new_row_group(len(paid))
        for reward, moves in rows:
            for to in sorted(moves):
                builder.add_next_value(len(paid), to, moves[to])
            paid.append(reward)
    labels = stormpy.models.StateLabeling(len(states))
    for label, state in {"init": start, "end": len(states) - 1}.items():
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    rewards = {"": stormpy.models.SparseRewardModel[kind](None, paid)}
    components = stormpy.models.SparseModelComponents[kind](builder.build(), labels, rewards)
    model = (stormpy.models.SparseMdp if choosing else stormpy.models.SparseDtmc)[kind](components)
    (formula,) = stormpy.parse_properties(query)
    return stormpy.model_checking(model, formula, environment=_environment(), only_initial_states=True).get_value(start)


def _discounted(states: Sequence[Sequence[Row]], gamma: Any, number: Callable[[Any], Any]) -> list[list[Row]]:
    end, zero, one = len(states), number(0), number(1)
    stop, going_on = one - gamma, cache(lambda p: gamma * number(p))

    def row(reward: Any, moves: dict[int, Any]) -> Row:
        return number(reward), {to: going_on(p) for to, p in moves.items()} | {end: stop if moves else one}

    return [*([row(*each) for each in rows] for rows in states), [(zero, {end: one})]]


def _optimum(states: Sequence[Sequence[Row]], start: int, gamma: Fraction, horizon: int | None) -> Any:
    number = cache(lambda x: stormpy.Rational(str(x)))
    query = f"Rmax=? {UNTIL_THE_END if horizon is None else f'[C<={horizon}]'}"
    return _solve(_discounted(states, number(gamma), number), start, stormpy.Rational, query)


def _total(states: Sequence[Sequence[Row]]) -> Any:
    """From state 0. Storm takes no negative rewards, so it is asked for the least cost where those are all there is."""
    number, sign = cache(lambda x: stormpy.Rational(str(x))), -1 if states[0][0][0] < 0 else 1
    rows = [[(number(sign * r), {to: number(p) for to, p in moves.items()}) for r, moves in each] for each in states]
    return sign * mpq(str(_solve(rows, 0, stormpy.Rational, "Rmax=? [C]" if sign > 0 else f"Rmin=? {UNTIL_THE_END}")))


def _belief_dag(model: Pomdp) -> list[list[Row]]:
    """A state for each time and belief. This shares no code with exactrl's unfolding, so it checks that too."""
    table = {key: [(o, mpq(r), mpq(p), to) for o, r, p, to in row] for key, row in model.table.items()}
    means = {key: sum(r * p for _, r, p, _ in row) for key, row in table.items()}

    @cache
    def successors(belief: frozenset[Any], action: Any) -> dict[frozenset[Any], Any]:
        joint: dict[Any, dict[Any, Any]] = defaultdict(lambda: defaultdict(int))
        for state, weight in belief:
            for observation, _, chance, to in table[state, action]:
                joint[observation][to] += weight * chance
        found: dict[frozenset[Any], Any] = defaultdict(int)
        for weights in joint.values():
            mass = sum(weights.values())
            found[frozenset((to, weight / mass) for to, weight in weights.items())] += mass
        return found

    states: list[list[Row]] = []
    layer = {frozenset((state, mpq(weight)) for state, weight in model.start.items()): 0}
    for left in reversed(range(model.horizon)):
        first, following = len(states) + len(layer), {}
        for belief in layer:
            states.append([])
            for action in model.actions:
                after = successors(belief, action) if left else {}
                moves = {following.setdefault(b, first + len(following)): chance for b, chance in after.items()}
                states[-1].append((sum(weight * means[state, action] for state, weight in belief), moves))
        layer = following
    return states


@cache
def _variable(name: str) -> Any:
    polynomial = stormpy.RawPolynomial(stormpy.numbers.Variable(name))
    return stormpy.RationalFunction(stormpy.Polynomial(polynomial, cln.factorization_cache))


@cache
def _constant(given: Any) -> Any:
    if isinstance(given, Affine):
        return _constant(given.constant) + _constant(given.slope) * _variable("p")
    return stormpy.RationalFunction(stormpy.Polynomial(stormpy.RationalFunctionCoefficient(str(given))))


def _chain_value(rows: Sequence[Row]) -> Any:
    states = _discounted([[row] for row in rows], _variable("g"), lambda x: _constant(x) if type(x) is int else x)
    return _solve(states, 0, stormpy.RationalFunction, f"R=? {UNTIL_THE_END}")


def _closed_form(rows: Sequence[Any]) -> Any:
    return _chain_value([_summed([(_constant(p), to, _constant(r)) for p, to, r in row], _constant(0)) for row in rows])


def _spell(function: Any) -> str:
    def terms(part: Any) -> Iterable[Any]:
        if part.is_constant():
            yield (0, 0), part.constant_part()
            return
        for term in part.polynomial():
            powers = {x.name: n for x, n in term.monomial.exponents} if term.monomial else {}
            yield (powers.get("g", 0), powers.get("p", 0)), term.coeff

    return rational_function(terms(function.numerator), terms(function.denominator))


def _identity(scope: Identity) -> bool:
    """Whether the generic chain has the same value with its rewards as with a bit in place of each."""
    zero, one = _constant(0), _constant(1)
    rewards, fan = list(map(_constant, scope.rewards)), scope.actions * scope.observations
    count = sum(fan**t for t in range(scope.horizon))

    def distribution(name: str, size: int) -> list[Any]:
        # Storm is many times faster when the last entry is a symbol too, and not 1 less the others.
        return [_variable(f"{name}_{k}") for k in range(size)]

    def value(payouts: Callable[[Any], list[tuple[Any, Any]]]) -> Any:
        rows = []
        for node in range(count):  # a history of actions and observations; nothing reads its rewards
            branches = []
            for a, choice in enumerate(distribution(f"pi{node}", scope.actions)):
                for k, chance in enumerate(distribution(f"mu{node}_{a}", scope.observations * len(rewards))):
                    child = node * fan + 1 + a * scope.observations + k // len(rewards)
                    branches += [(choice * chance * p, child, r) for p, r in payouts(rewards[k % len(rewards)])]
            reward, moves = _summed(branches, zero)
            rows.append((reward, {child: chance for child, chance in moves.items() if child < count}))
        return _chain_value(rows)

    return value(lambda r: [(one, r)]) == value(lambda r: [(r, one), (one - r, zero)])
