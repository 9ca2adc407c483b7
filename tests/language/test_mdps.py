"""The vocabulary of MDPs: its meaning on a model worked out by hand, its errors, its printing, and steps."""

import json
from pathlib import Path

import pytest
import sympy

from theorems.textbook import bellman, difference, loss
from verifier import (
    MDP,
    InputError,
    Policy,
    Scope,
    V,
    Vstar,
    check,
    claim,
    for_all,
    iid,
    largest,
    load_model,
    maximum,
    mdp,
    norm,
    replay,
    smallest,
    span,
    sum_over,
    tv,
)
from verifier.language.cases import Case
from verifier.language.display import tree
from verifier.language.stores import Symbols
from verifier.prove.result import Finding
from verifier.report.notation import Notation
from verifier.tracing.tracer import Tracer

R = sympy.Rational
TABLE = {
    "poor": {"work": [(1, "rich", 0)], "beg": [("1/2", "poor", "1/4"), ("1/2", "rich", 0)]},
    "rich": {"work": [(1, "rich", 1)], "beg": [("1/2", "poor", 0)]},
}
M = MDP(TABLE, "1/2")
BEG, WORK = M.policy(lambda _: "beg"), M.policy({"poor": "work", "rich": {"work": 1}})
v = M.vector({"poor": 4, "rich": -2})


def at(poor, rich):
    return {"poor": R(poor), "rich": R(rich)}


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (M.Vstar, at(1, 2)),
        (M.V(WORK), at(1, 2)),
        (M.V(BEG), at("2/11", "1/22")),
        (M.Qstar["poor", "beg"], R(7, 8)),
        (M.Q(BEG)("rich", "work"), R(45, 44)),
        (M.backup(v)("poor", "beg"), R(5, 8)),
        (M.T(v), at("5/8", 1)),
        (M.T(v, WORK), at(-1, 0)),
        (M.P(v, BEG), at(1, 2)),
        (M.total(WORK, v), at(2, -4)),
        (M.total(BEG, M.r), at("2/11", "1/22")),
        (M.paying(v).Vstar, at("56/11", "-8/11")),
        (M.V(BEG / 2 + WORK / 2)("rich"), R(19, 26)),
        (BEG.mean(M.r), at("1/8", 0)),
        (maximum(v, 0) - abs(v) * M.gamma, at(2, -1)),
        (1 - M.gamma * v**2, at(-7, -1)),
        (norm(v - 3), 5),
        (span(v), 6),
        (largest(M.r) + smallest(v), -1),
        (tv(BEG, WORK), 1),
        (tv(M, MDP({**TABLE, "rich": {"work": [(1, "rich", 0)], "beg": [("1/4", "poor", 0)]}}, 0)), R(1, 4)),
    ],
)
def test_the_operators_on_a_model_worked_out_by_hand(made, expected):
    assert made.expr == expected


def test_a_comparison_holds_everywhere_and_is_negated_as_a_whole():
    assert [(v >= -2).evaluate(), (v > -2).evaluate(), (~(v > 0)).evaluate(), (v <= 0).evaluate()] == [1, 0, 1, 0]
    assert (M.Qstar <= M.Vstar).evaluate() and (M.gamma <= M.Vstar).evaluate()


def test_a_loaded_model_has_the_values_of_its_environment():
    model = load_model(Path(__file__).parents[1] / "models" / "fixtures" / "harvest.mdp")
    values = MDP(model).Vstar.expr
    mean = sum(R(str(weight)) * values[state] for state, weight in model.start.items())
    assert mean == Vstar(model.environment, model.discount, None).expr


def test_symbols_outside_a_claim_give_a_closed_form():
    gamma = sympy.Symbol("gamma")
    assert MDP(mdp(TABLE, "poor"), gamma).V(lambda _: "work")("poor").expr.equals(gamma / (1 - gamma))


def test_value_iteration_needs_no_deep_stack():
    u = 0
    for _ in range(400):
        u = M.T(u)
    assert norm(u - M.Vstar).expr == R(2, 2**400)


def traced(body):
    return Tracer(body, {}, Scope()).trace(Case({}), Symbols())


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda w, A, B: A.Vstar - B.Vstar, 'A and B have different states or actions.*w.mdp."B", like=A'),
        (lambda w, A, B: A.V(w.policy("pi", on=B)), "A and B have different states"),
        (lambda w, A, B: A.T(v), "A and M have different states"),
        (lambda w, A, B: A.V(w.policy("pi")), "pi reads histories"),
        (lambda w, A, B: A.T(A.Qstar), "reduce q with q.max"),
        (lambda w, A, B: A.T(A.Vstar, A.Vstar), "expected a policy"),
        (lambda w, A, B: w.greedy("pi", A.Vstar), "takes a function of states and actions"),
        (lambda w, A, B: w.vector("v", on=iid({0: {0: 1}})), "on= takes an MDP"),
        (lambda w, A, B: w.vector("v", on=A, at_most=A.gamma), "bounds of a drawn function are numbers"),
        (lambda w, A, B: [w.policy("pi", on=A), w.greedy("pi", A.r)], "two different things"),
        (lambda w, A, B: w.vector("A", on=A), "two different things"),
        (lambda w, A, B: w.real("A.gamma", 0, below=1), "under the name 'A.gamma'"),
        (lambda w, A, B: [w.real("C.gamma", 0, below=1), w.mdp("C")], "under the name 'C.gamma'"),
        (lambda w, A, B: [w.vector("C.r", on=A, per_action=True), w.mdp("C", like=A)], "under the name 'C.r'"),
        (lambda w, A, B: [w.mdp("C.r"), w.mdp("C")], "under the name 'C.r'"),
        (lambda w, A, B: [w.vector("f", on=A), w.function("f")], "under the name 'f'"),
        (lambda w, A, B: norm(A.gamma), "norm takes a function"),
        (lambda w, A, B: tv(A, A.Vstar), "two MDPs, or two policies"),
        (lambda w, A, B: maximum(A.Vstar), "use largest"),
        (lambda w, A, B: A.Vstar(5), "A has no state 5"),
        (lambda w, A, B: A.Qstar(0), "takes a state and an action"),
        (lambda w, A, B: A.Vstar or 1, "no truth value"),
        (lambda w, A, B: V(iid({0: {0: 1}}), Policy.always(0), A.Vstar, 1), "expected one number"),
        (lambda w, A, B: M.policy({"poor": "work"}), "no entry for rich"),
        (lambda w, A, B: M.policy(lambda _: "steal"), "has no action steal"),
        (lambda w, A, B: M.V(2 * BEG) >= 0, "probabilities sum to 2"),
        (lambda w, A, B: MDP(TABLE, 1), "below 1"),
        (lambda w, A, B: MDP(TABLE), "no discount of its own"),
        (lambda w, A, B: w.use(loss.residual, M=A, u=A.Vstar), "draws nothing called u; it draws M, v"),
        (lambda w, A, B: w.use(loss.residual, M=A.Vstar), "needs an MDP for M"),
        (lambda w, A, B: w.use(A.Vstar >= 0), "for a formula, use w.have"),
        (lambda w, A, B: w.have(True), "expected a formula"),
    ],
)
def test_misuse_has_a_message(misuse, message):
    def body(w):
        misuse(w, w.mdp("A"), w.mdp("B"))

    with pytest.raises(InputError, match=message):
        raise traced(body).error


@pytest.mark.parametrize(
    ("lemma", "text", "tex"),
    [
        (bellman.contraction, "‖Tu − Tv‖ ≤ γ·‖u − v‖", r"\lVert T\,{u} - T\,{v}\rVert"),
        (loss.singh_yee, "V* − V^π ≤ 2·γ·‖v − V*‖/(1 − γ)", r"V^{*} - V^{{\pi}}"),
        (difference.performance, "V^π − V^ρ = (I − γP^π)⁻¹(E_π[Q^ρ] − V^ρ)", r"(I - \gamma P^{{\pi}})^{-1}"),
        (difference.simulation, "‖V^π_M − V^π_L‖ ≤ γ·TV(M, L)/(1 − γ)^2", r"\operatorname{TV}"),
    ],
)
def test_a_formula_prints_as_a_paper_has_it(lemma, text, tex):
    said = traced(lemma.body)
    finding = Finding(formulas=[tree(said.formulas[0])], draws=said.record.draws)
    shown = Notation(finding)(finding.formulas[0])
    assert shown.text == text
    assert tex in shown.tex


def test_a_claim_on_a_named_model_is_refuted_by_a_witness_that_replays():
    @claim(expect="refuted")
    def greedy_for_anything(w):
        yield M.V(w.greedy("pi", M.backup(w.vector("u", on=M)))) == M.Vstar

    result = check(greedy_for_anything)
    assert result.as_expected
    replay.check(json.loads(json.dumps(result.witness)))


def test_binders_and_drawn_letters_go_with_vectors():
    @claim
    def entries(w):
        N = w.mdp("N")
        pi, s, a = w.policy("pi", on=N), w.state(on=N), w.action(on=N)
        yield N.Qstar(s, a) <= N.Vstar(s)
        yield for_all(N.states, lambda x: sum_over(N.actions, lambda b: pi(x, b) * N.Q(pi)(x, b)) == N.V(pi)(x))
        yield N.vector(lambda x: N.Vstar(x) - N.V(pi)(x)) >= 0

    assert check(entries).strength == "universal"


def test_a_claim_about_one_state_is_not_taken_for_every_size():
    @claim(scope=Scope(states=2, actions=1))
    def few_states(w):
        N = w.mdp("N")
        yield sum(N.r(s, 0) for s in N.states) <= 2

    assert check(few_states).strength == "bounded"
    assert check(few_states, {"states": 3}).verdict == "refuted"


def test_use_turns_assumptions_and_conclusions_into_steps():
    def body(w):
        N = w.mdp("N")
        w.use(loss.singh_yee, M=N.paying(2 * N.r), v=0, pi=w.policy("rho", on=N), c=3)

    said = traced(body)
    assert [step.says.removesuffix(" of singh_yee") for step in said.record.steps] == [
        *["the bound on the reward of M"] * 2,
        "the assumption that pi is greedy",
        "the conclusion",
    ]
    assert list(said.record.draws) == ["N", "rho"]
    assert not said.record.assumptions


def test_a_used_claim_whose_assumption_fails_is_named(monkeypatch):
    monkeypatch.setattr("verifier.gate.check.THOROUGH", 1)

    @claim
    def not_greedy(w):
        N = w.mdp("M")
        pi = w.policy("pi", on=N)
        w.use(loss.from_q, M=N, q=N.Qstar, pi=pi)
        yield N.V(pi) <= N.Vstar

    result = check(not_greedy)
    assert result.verdict == "undecided"
    assert result.reason.startswith("the assumption that pi is greedy of from_q (test_mdps.py, line")


def test_steps_work_on_histories():
    @claim
    def optimal(w):
        mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
        yield V(mu, pi, 1, m) <= Vstar(mu, 1, m)

    @claim
    def better_of_two(w):
        nu, one, two, m = w.environment("nu"), w.policy("one"), w.policy("two"), w.horizon("m")
        for pi in one, two:
            w.use(optimal, mu=nu, pi=pi)
        yield maximum(V(nu, one, 1, m), V(nu, two, 1, m)) <= Vstar(nu, 1, m)

    result = check(better_of_two)
    assert result.strength == "universal"
    assert [goal["kind"] for goal in result.certificate["statements"][0]["goals"]] == ["step", "step", "claim"]


def test_a_lemma_about_every_v_is_used_for_a_backup_of_v():
    def stopping_rule(w):
        M = w.mdp("M")
        v = w.vector("v", on=M)
        u = M.T(v)
        pi = w.greedy("pi", M.backup(u))
        w.have(norm(M.T(u) - u) <= M.gamma * norm(u - v))
        w.have(M.Vstar >= M.V(pi))
        w.use(loss.williams_baird, M=M, v=u, pi=pi)
        yield norm(M.V(pi) - M.Vstar) <= 2 * M.gamma * norm(u - v) / (1 - M.gamma)

    assert check(claim(stopping_rule)).strength == "universal"
