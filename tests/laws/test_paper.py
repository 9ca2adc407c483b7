"""The figures of the paper's examples and counterexamples, on the real agent, beyond what the claims assert."""

from fractions import Fraction as F
from itertools import product
from math import comb

import pytest
import sympy

from verifier import laws
from verifier.core.belief import probability
from verifier.core.discount import Discount
from verifier.core.families import automaton, iid
from verifier.core.value import value
from verifier.laws import Analysis, Context, Law, LawSet, Space, StochasticLaw, TieBreaks
from verifier.scalars.conversion import to_sympy

BIT = Space([0], {"r": (0, 1)})
FAIR = {0: "1/2", 1: "1/2"}


def arms(n):
    space = Space(range(n), {"r": (0, 1)})
    return LawSet(space, laws.tabular(space))


def test_definition_9_conditions_the_background():
    p, q = sympy.symbols("p q")
    space = Space([0], {"x": (0, 1), "r": (0, 1)})
    background = StochasticLaw({("x", "r"): {(1, 0): p, (1, 1): q, (0, 0): 1 - p - q}})
    (nu,) = laws.M_bar(background, LawSet(space, [Law({"x": 1})]))
    assert to_sympy(probability(nu, space.history([(1, 1)]))) == q / (p + q)
    assert probability(nu, space.history([(0, 0)])) == 0


def test_the_optimist_on_four_arms():
    truth = iid({0: {0: 1}, 1: {0: 1}, 2: {0: 1}, 3: {1: 1}})
    agent = laws.optimist(arms(4), "1/2")
    run = Analysis(truth, agent, "1/2")
    assert run.gaps(5) == [F(7, 4), F(3, 2), 1, 0, 0]
    assert agent.after().actions == (0, 1, 2, 3)
    assert run.at().value == value(truth, agent, Discount.geometric("1/2"), None) == F(1, 4)
    assert Analysis(truth, agent.breaking("last"), "1/2").gaps(2) == [0, 0]


def test_the_residual_is_positive_only_where_a_law_is_refuted():
    space = Space([0, 1], {"s": (0, 1), "r": (0, 1)})
    T = LawSet(space, laws.tabular(space, Context.last("s", 0)))
    agent = laws.optimist(T, "1/2")
    for mu in list(laws.M(T))[::9]:
        run = Analysis(mu, agent, "1/2")
        for node, d in zip(run.nodes, run.residuals(lambda memory: agent.decision(memory).value), strict=True):
            (edge,) = node.edges
            assert agent.decision(node.memory).value >= node.optimal
            assert d <= (2 if run.nodes[edge.node].memory.surviving != node.memory.surviving else 0)


def test_theorem_2_fails_for_a_product_of_marginals():
    space = Space("AB", {"x": (0, 1), "r": (0, "3/5", 1)})
    rows = {"A": {(0, 0): "1/2", (1, 1): "1/2"}, "B": {(0, "3/5"): 1}}
    mu = automaton(
        "AB",
        False,
        lambda odd, a: {(0, 1): 1} if odd else rows[a],
        lambda odd, _, x, r: odd or (x, r) in ((0, 1), (1, 0)),
    )
    T = LawSet(space, [StochasticLaw.of(space, mu, feature) for feature in "xr"])
    agent, (nu,) = laws.optimist(T, "1/2"), laws.Xi(T)
    assert [value(nu, None, Discount.geometric("1/2"), None, action=a) for a in "AB"] == [F(4, 3), F(19, 15)]
    assert agent.after()[:2] == (("A",), F(4, 3))
    run = Analysis(mu, agent, "1/2")
    assert (run.at().optimal, {node.gap for node in run.nodes}) == (F(6, 5), {F(1, 5)})
    assert run.errors("1/10").count is run.expected_errors("1/10") is None


@pytest.mark.parametrize(("p", "q"), list(product((0, F(1, 3), F(3, 4), 1), repeat=2)))
def test_theorem_2_repaired_bounds_the_residual_by_the_summed_variation(p, q):
    space, state = Space([0, 1], {"s": (0, 1), "r": (0, 1)}), Context.last("s", 0)

    def factors(p, q):
        moves = StochasticLaw(lambda _, a: {"s": {a: p, 1 - a: 1 - p}}, state)
        return [moves, StochasticLaw(lambda s, _: {"r": {s: q, 1 - s: 1 - q}}, state)]

    agent = laws.optimist(LawSet(space, factors(p, q)), "1/2")
    run = Analysis(laws.environment(space, factors(F(1, 3), F(3, 4))), agent, "1/2")
    assert max(run.residuals(lambda memory: agent.decision(memory).value)) <= 2 * (abs(p - F(1, 3)) + abs(q - F(3, 4)))


def test_switching_between_dominant_laws_loses_dominance():
    parity = Context(0, lambda n, _, seen: None if n is None or seen["r"] else 1 - n)

    def law(*zero):
        return StochasticLaw(lambda n, _: {"r": FAIR if n is None else {0: zero[n], 1: 1 - zero[n]}}, parity)

    pair = law(F(1, 3), F(3, 4)), law(F(3, 4), F(1, 3))
    Xi = laws.Xi(LawSet(BIT, pair))
    nu = Xi.switching(lambda n, _: pair[n or 0], parity)
    for n in range(0, 10, 2):
        zeros = BIT.history([0] * n)
        assert probability(nu, zeros) * 2**n == F(2, 3) ** n
        assert [probability(Xi.environment([one]), zeros) * 2**n for one in pair] == [1, 1]
    assert [row[0, 0] for row in Xi.given(BIT.history([0])).conditionals(0)] == [F(3, 4), F(1, 3)]


def test_theorem_3_fails_even_in_expectation():
    space = Space(["safe", "try"], {"s": (0, 1), "r": (0, "1/34", 1)})
    state = Context.last("s", 0)
    rows = {"safe": {"s": {0: 1}, "r": {"1/34": 1}}, "try": {"s": {0: "31/32", 1: "1/32"}, "r": {0: 1}}}
    P = StochasticLaw(lambda s, a: {"s": {1: 1}, "r": FAIR} if s else rows[a], state)
    true, false = (Law({"r": r}, state, at=1) for r in (0, 1))
    T = LawSet(space, [true, false])
    mu, agent = laws.M_bar(P, T).environment([true]), laws.optimist(T, "1/2", background=P)
    run = Analysis(mu, agent, "1/2")
    errors = run.errors("1/20")
    assert (run.at().gap, errors.count, run.expected_errors("1/20")) == (F(1, 17), None, 32)
    assert (errors.path, errors.cycle) == ((), (("try", 0, 0),))
    assert 4 * sympy.log(40) < 32 <= len(T.false_in(mu)) / (F(1, 20) * F(1, 2) ** 2)
    assert TieBreaks(mu, agent, "1/2").errors("1/20").count is None


def test_example_1_kt():
    kt = laws.environment(BIT, [laws.kt(BIT, "r")])
    known = {(1, 1): F(1, 8), (2, 0): F(3, 8), (2, 2): F(3, 128), (4, 3): F(5, 2048), (10, 0): F(46189, 262144)}
    assert {(a, b): probability(kt, BIT.history([0] * a + [1] * b)) for a, b in known} == known
    for n in (1, 2, 7, 60):
        assert probability(kt, BIT.history([0] * n)) == F(comb(2 * n, n), 4**n)


def test_example_1_kt_at_a_symbolic_count_and_laplace():
    n = sympy.Symbol("n")
    later = laws.environment(BIT, [laws.kt(BIT, "r", counts=(n, 0))])
    assert sympy.cancel(to_sympy(probability(later, BIT.history([0]))) - (2 * n + 1) / (2 * n + 2)) == 0
    laplace = laws.environment(BIT, [laws.laplace(BIT, "r")])
    assert probability(laplace, BIT.history([0, 1, 1, 0, 1])) == F(1, 6 * comb(5, 2))


def test_example_2_ctw_is_the_mixture_of_trees():
    for past, string, known in ("010", "0110100", F(95, 32768)), ("110", "0100110", F(7, 2048)):
        trees = laws.ContextTrees(BIT, "r", 3, map(int, past))
        ctw, mixture = laws.environment(BIT, [trees.ctw()]), trees.mixture()
        assert probability(ctw, BIT.history(string)) == probability(mixture, BIT.history(string)) == known
    assert (len(mixture.members), sum(mixture.weights)) == (26, 1)


def test_example_2_aixi_ctw():
    space = Space([0, 1], {"r": (0, 1)})
    trees = laws.ContextTrees(space, "r", 2, actions=True)
    ctw, mixture, gamma = laws.environment(space, [trees.ctw()]), trees.mixture(), Discount.geometric(1)
    agent = laws.aixi(ctw, 1, 4)
    assert value(mixture, agent, gamma, 4) == value(mixture, None, gamma, 4) > 2
    assert agent.after([(0, 0, 0)]).actions == laws.aixi(mixture, 1, 4).after([(0, 0, 0)]).actions == (1,)


def test_example_5_an_untested_law_is_a_trap():
    space = Space("AB", {"r": (0, "1/4", 1)})
    mu = iid({"A": {"1/4": 1}, "B": FAIR})
    T = LawSet(space, [Law({"r": "1/4"}, action="A"), Law({"r": 0}, action="B"), Law({"r": 1}, action="B")])
    run = Analysis(mu, laws.optimist(T, 0, background=mu), 0)
    assert [spread[F(1, 4)] for spread in run.spreads(6)[1:]] == [F(1, 2)] * 5
    errors = run.errors("1/8")
    assert (errors.count, errors.path, errors.cycle) == (None, (("B", 0, 0),), (("A", 0, F(1, 4)),))


def test_forty_laws_for_twenty_features():
    space = Space([0, 1], {f"x{j}": (0, 1) for j in range(20)})
    T = LawSet(space, [Law({feature: v}) for feature in space.features for v in (0, 1)])
    agent = laws.optimist(T, "1/2")
    assert (laws.M(T).size, agent.after()) == (2**20, ((0, 1), 2, "relaxed", True))
    assert TieBreaks(laws.M(T).environment(T.laws[::2]), agent, "1/2").errors(0).count == 0
