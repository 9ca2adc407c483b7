"""The five headline results, confirmed by sympy alone from `.expr`. No prover of exactrl takes part."""

from itertools import combinations, product

import pytest
import sympy

from theorems.binarisation import dags, lemma_02, theorem_04, theorem_07, theorem_16, theorem_24
from verifier import (
    BITS,
    Blend,
    Dag,
    Discount,
    InputError,
    Mixture,
    P,
    Policy,
    Scope,
    V,
    action_bits,
    bit_strings,
    bit_weights,
    chance,
    exact_rewards,
    g,
    generic,
    iid,
    multi_bit,
    single_bit,
    through_psi,
)
from verifier.gate.figures import add_figures
from verifier.prove.result import Finding, Result
from verifier.report.document import write_report

gamma, x, y = sympy.symbols("gamma x y")
HEADLINES = lemma_02.conditional, theorem_04.as_printed, theorem_07.repaired, theorem_16.repaired, theorem_24.as_printed


def same(left, right):
    return sympy.cancel(left - right) == 0


def rational(number):
    return sympy.Rational(str(number))


def backup(graph, node, now, later):
    """One step of Bellman's equation, from the graph's own expressions."""
    edges = graph.out_edges(node, data=True)
    return sum(
        e["probability"] * (now * rational(e["step"][2]) + later * graph.nodes[to]["expr"]) for _, to, e in edges
    )


def leaves(graph):
    """The last step into each leaf, with the leaf's expression, which must be the product along its path."""
    for tail, head, edge in graph.edges(data=True):
        assert same(graph.nodes[head]["expr"], graph.nodes[tail]["expr"] * edge["probability"])
    ends = [(edge, head) for _, head, edge in graph.edges(data=True) if not graph.out_degree(head)]
    return {edge["step"][2]: graph.nodes[head]["expr"] for edge, head in ends}


def test_lemma_2():
    first, second, blend = (leaves(dag.graph()) for dag in lemma_02.conditional.dags())
    assert all(same(blend[bit], x * first[bit] + (1 - x) * second[bit]) for bit in (0, 1))
    w = generic(Scope())
    mu, nu, h = w.environment("mu", semimeasure=True), w.environment("nu", semimeasure=True), [(0, 1, 1)]
    bar = single_bit(Blend({mu: x, nu: y}, signed=True))
    for a, o in product(w.actions, w.observations):
        mean = [sum(rational(r) * chance(one, h, a, o, r).expr for r in w.rewards) for one in (mu, nu)]
        assert mean[0].free_symbols and same(chance(bar, h, a, o, 1).expr, x * mean[0] + y * mean[1])


def test_theorem_4():
    graph = theorem_04.as_printed.dags()[0].graph()
    assert same(graph.nodes[0]["expr"], backup(graph, 0, 1, gamma))
    values = {edge["step"][2]: graph.nodes[to]["expr"] for _, to, edge in graph.edges(data=True)}
    for r, value in values.items():
        assert same(value, chance(theorem_04.mu, [(0, 0, r)], 0, 0, 1).expr + gamma * value)
    assert len(values) == 3
    assert all(sympy.solve(one - other, gamma) == [] for one, other in combinations(values.values(), 2))
    assert len(set(values.values())) == 3


def test_theorem_7():
    graphs = [dag.graph() for dag in theorem_07.repaired.dags()]
    for graph in graphs:
        assert all(same(value, backup(graph, node, 1, gamma)) for node, value in graph.nodes(data="expr"))
    assert list(graphs[0].nodes(data="expr")) == list(graphs[1].nodes(data="expr"))
    w = generic(Scope())
    mu, pi = w.environment("mu", semimeasure=True, reads_rewards=False), w.policy("pi", reads_rewards=False)
    value = V(mu, pi, gamma, 2).expr
    assert len(value.free_symbols) > 30 and sympy.expand(V(single_bit(mu), pi, gamma, 2).expr - value) == 0


def test_theorem_16():
    whole, bits = (dag.graph() for dag in theorem_16.repaired.dags())
    assert same(whole.nodes[0]["expr"], backup(whole, 0, gamma, 1))
    assert all(same(at["expr"], backup(bits, n, gamma / 2 ** at["time"], 1)) for n, at in bits.nodes(data=True))
    assert same(whole.nodes[0]["expr"], bits.nodes[0]["expr"])
    w = generic(Scope(observations=1))
    mu, pi = w.environment("mu", rewards=exact_rewards(2)), w.policy("pi")
    weights, spelling = Discount.sequence([x, y]), through_psi(pi, Policy.always(0), 2)
    value = V(mu, pi, weights, 2).expr
    assert len(value.free_symbols) > 10 and same(V(multi_bit(mu, 2), spelling, bit_weights(weights, 2), 4).expr, value)


def test_theorem_24():
    rho, xi = (leaves(dag.graph()) for dag in theorem_24.as_printed.dags())
    assert [sympy.expand(xi[r] - dags.w * rho[r]) for r in (0, 1)] == [1 - dags.w, 0]
    w, actions = generic(Scope()), bit_strings(2)
    own, rest = w.environment("rho", actions=actions), w.environment("rest", actions=BITS)
    h = [((0, 1), 1, 1), ((1, 1), 0, 0)]
    mixed = P(Mixture({action_bits(own): x, rest: 1 - x}), g(h, actions)).expr
    assert same(mixed - x * P(own, h).expr, (1 - x) * P(rest, g(h, actions)).expr)


def test_the_report_draws_them(typeset, tmp_path):
    results = [Result.of(one, Finding(verdict="proved", strength="instance")) for one in HEADLINES]
    for one, result in zip(HEADLINES, results, strict=True):
        add_figures(one, result)
    text = " ".join(typeset(write_report(results, tmp_path)))
    assert text.count("History DAG") == 5 and "2/(3 (1 − γ))" in text


def test_a_large_dag_is_refused():
    coin = iid({0: {0: x, 1: 1 - x}})
    with pytest.raises(InputError, match="shorten its horizon"):
        Dag("long", coin, Policy.always(0), 9, lambda h: P(coin, h)).graph()
