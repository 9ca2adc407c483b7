"""Each rule of replay, on witnesses written by hand: one that it must accept, and forgeries that it must not."""

import json
import operator
from decimal import Context
from fractions import Fraction

import pytest
from forgery import FALSE, TRUE, accept, bandit, confirm, machine, policy, reject, witness

from verifier import replay

COIN, ONE = bandit(a={"0": "1/2", "1": "1/2"}), bandit(a={"1": "1"})
ARMS = bandit(a={"0": "1"}, b={"1": "1"})
HEADS, TAILS, EITHER = ["a", "o", "1"], ["a", "o", "0"], ["a", None, None]
LN2, LN3 = ["log", "2"], ["log", "3"]
RELATIONS = {"==": "eq", "!=": "ne", ">=": "ge", ">": "gt", "<=": "le", "<": "lt"}


def at(*history, opening=None, environment="mu", **more):
    return {"environment": environment, "opening": opening, "history": list(history), **more}


def finite(m, *history, policy=None, action=None, weights=("1", "1/2"), **more):
    return at(*history, policy=policy, action=action, weights=[list(weights)] * m, **more)


def endless(vector, *history, policy=None, action=None, rate="1/2", **more):
    return at(*history, policy=policy, action=action, rate=rate, vector=vector, **more)


def ask(op, query):
    return ["==", [op, query, "0"], "1"]


def test_the_format_the_assumptions_and_the_formula():
    accept(FALSE, [TRUE, TRUE])
    reject("an assumption is false", FALSE, [TRUE, FALSE])
    reject("the formula holds", TRUE)
    for other in 0, 3:
        with pytest.raises(replay.Rejected, match="format"):
            replay.check({**witness(), "format": other})


@pytest.mark.parametrize("document", [None, [], {}, {"format": 1}, witness([]), witness(["==", "1/0", "1"])])
def test_what_is_no_witness(document):
    with pytest.raises(replay.Rejected, match="missing or malformed"):
        replay.check(document)


@pytest.mark.parametrize("text", ["0.5", "1e3", " 1", "1/-2", "1_0", "", "1\n", 1, 0.5])
def test_numbers_are_written_as_fractions(text):
    reject("not written as p/q", mu=bandit(a={"0": text}))


@pytest.mark.parametrize("op", RELATIONS)
@pytest.mark.parametrize("left", [-1, 0, 1, 2])
def test_relations(op, left):
    formula = [op, f"{left}/2", "0"]
    accept(["not", formula] if getattr(operator, RELATIONS[op])(left, 0) else formula)


@pytest.mark.parametrize(("p", "q"), [(False, False), (False, True), (True, False), (True, True)])
def test_connectives(p, q):
    for op, truth in ("and", p and q), ("or", p or q), ("implies", q or not p):
        formula = [op, TRUE if p else FALSE, TRUE if q else FALSE]
        accept(FALSE, [formula if truth else ["not", formula]])


@pytest.mark.parametrize(
    ("term", "value"),
    [
        (["+", "1/2", "1/3", "-1"], "-1/6"),
        (["-", "1/2", "3"], "-5/2"),
        (["*", "2", "-3", "1/4"], "-3/2"),
        (["/", "3", "-1/2"], "-6"),
        (["/", "3", "1/2"], "6"),
        (["^", "-2", "3"], "-8"),
        (["^", "2", "-2"], "1/4"),
        (["^", "1", "10000"], "1"),
        (["abs", "-3"], "3"),
        (["abs", "1/3"], "1/3"),
        (["max", "1", "3", "2"], "3"),
        (["min", "2", "1", "3"], "1"),
        (["log", "1"], "0"),
    ],
)
def test_arithmetic(term, value):
    accept(["!=", term, value])


NEAR_0 = ["-", LN2, LN2]


@pytest.mark.parametrize(
    ("term", "why"),
    [
        (["/", "1", "0"], "divisor may be 0"),
        (["/", "1", NEAR_0], "divisor may be 0"),
        (["/", "1", ["abs", NEAR_0]], "divisor may be 0"),
        (["/", "1", ["-", "0", ["abs", NEAR_0]]], "divisor may be 0"),
        (["^", "2", "1/2"], "unknown"),
        (["^", "2", ["+", "1", ["abs", NEAR_0]]], "unknown"),
        (["^", "2", "-10001"], "unknown"),
        (["%", "2", "1"], "unknown"),
        (["xor", "2", "1"], "operation xor is unknown"),
        (["^", NEAR_0, "2"], "may not be positive"),
        (["^", ["abs", NEAR_0], "2"], "may not be positive"),
        (["log", "0"], "not positive"),
        (["log", "-1"], "not positive"),
        (["unknown", 0], "outside exists_prior"),
        (NEAR_0, "too wide"),
        (["abs", NEAR_0], "too wide"),
        (["-", "0", ["abs", NEAR_0]], "too wide"),
    ],
)
def test_terms_without_a_sure_value(term, why):
    reject(why, [">", term, "0"])


@pytest.mark.parametrize("x", ["1/1000", "1/3", "1/2", "3/4", "4/3", "2", "3", "40", "1000001"])
def test_an_enclosure_holds_the_logarithm_tightly(x):
    x, exact = Fraction(x), Context(prec=90)
    low, high = replay.logarithm(x)
    assert low < Fraction(exact.ln(exact.divide(x.numerator, x.denominator))) < high < low + Fraction(1, 10**35)


@pytest.mark.parametrize(
    ("term", "low", "high"),
    [
        (["+", LN2, LN3], "179/100", "180/100"),
        (["*", LN2, "-1", LN3], "-77/100", "-76/100"),
        (["/", LN3, LN2], "158/100", "159/100"),
        (["^", LN2, "-2"], "208/100", "209/100"),
        (["abs", ["-", LN2, LN3]], "40/100", "41/100"),
        (["log", LN3], "9/100", "10/100"),
        (["max", LN2, LN3], "109/100", "110/100"),
        (["min", LN2, LN3], "69/100", "70/100"),
    ],
)
def test_intervals(term, low, high):
    accept(["not", ["and", ["<", low, term], ["<", term, high]]])
    accept([">", low, term])
    ends = replay.Checker(witness()).term(term)
    assert ends[0] < ends[1]
    reject("too wide", ["==", term, term])


@pytest.mark.parametrize("op", ["all", "forall", "xor"])
def test_an_unknown_formula(op):
    reject(f"the operation {op} is unknown", [op, FALSE])


def test_tables_must_be_environments():
    accept(mu=bandit(a={"0": "0", "1": "1/2"}))
    for arm in {"0": "-1/2", "1": "1"}, {"0": "2/3", "1": "2/3"}:
        reject("not a semimeasure", mu=bandit(a=arm))
        accept(mu={**bandit(a=arm), "signed": True})
    reject("not a semimeasure", mu={**COIN, "start": [["s", "3/2", "_"]]})
    reject("not listed", mu={**ARMS, "actions": ["a"]})
    reject("not listed", mu=machine({}))
    for state in "rt":
        reject("disagrees with a branch", mu={**COIN, "after": [["s", *HEADS, state]]})
    accept(mu={**COIN, "after": [["s", *HEADS, "s"]]})


@pytest.mark.parametrize("row", [{"a": "1/2"}, {"a": "2"}, {"a": "3/2", "b": "-1/2"}, {"a": "1", "b": "0"}])
def test_tables_must_be_policies(row):
    reject("a policy is none", pi=policy(ARMS, {"y": {"a": "1"}, "z": row}))


def test_is_environment_looks_as_far_as_the_horizon():
    steps = {"s": {"a": [("o", "0", "1", "t")]}, "t": {"a": [("o", "0", "3/2", "t")]}}
    accept(["is_environment", "mu", 2], [["is_environment", "mu", 1]], mu=machine(steps, signed=True))
    accept(["is_environment", "mu", 0], mu=machine(steps, [("s", "-1", "_")], signed=True))
    accept(["is_environment", "mu", 1], mu=machine(steps, [("s", "-1", "_")], signed=True))
    steps = {"s": {"a": [("o", "0", "3/2", "t")]}, "t": {"a": [("o", "0", "1", "t")]}}
    accept(["is_environment", "mu", 2], mu=machine(steps, signed=True))


HIDDEN = machine(
    {
        "s": {"a": [("o", "1", "1", "s")], "b": [("o", "0", "1", "s")]},
        "t": {"a": [("o", "0", "1/2", "t"), ("p", "0", "1/2", "t")], "b": [("o", "1", "1", "t")]},
    },
    [("s", "1/4", "_"), ("t", "1/2", "_")],
)
TOLD = {**HIDDEN, "start": [["s", "1/4", "x"], ["t", "1/2", "y"]]}


def test_probabilities():
    confirm("P", at(), "3/4", mu=HIDDEN)
    confirm("P", at(HEADS), "1/4", mu=HIDDEN)
    confirm("P", at(["a", "o", None], ["a", None, "0"]), "1/4", mu=HIDDEN)
    confirm("P", at(EITHER, opening="y"), "1/2", mu=TOLD)
    reject("missing", ask("P", at(["c", "o", "0"])), mu=HIDDEN)


def test_conditionals_and_impossible_percepts():
    confirm("chance", at(step=HEADS), "1/4", mu=HIDDEN)
    confirm("chance", at(step=HEADS, opening="_"), "1/3", mu=HIDDEN)
    confirm("chance", at(HEADS, step=HEADS), "1", mu=HIDDEN)
    confirm("chance", at(["a", "o", "1/2"], step=HEADS), "1/2", mu=HIDDEN)
    confirm("chance", at(["a", "q", "1"], step=HEADS), "1/3", mu=HIDDEN)
    after = [["s", *TAILS, "t"]]
    confirm("chance", at(TAILS, step=HEADS), "0", mu={**HIDDEN, "start": [["s", "1", "_"]], "after": after})
    confirm("chance", at(HEADS, step=HEADS), "1", mu={**ONE, "after": [["s", *HEADS, "s"]]})
    confirm("chance", at(HEADS, step=HEADS, opening="z"), "0", mu={**TOLD, "after": after})
    confirm("chance", at(HEADS, step=HEADS), "1", mu={**TOLD, "after": after})
    confirm("chance", at(step=HEADS), "1/2", mu={**HIDDEN, "start": [["s", "1/2", "_"]], "after": after})


def test_values_to_a_horizon():
    lots = policy(HIDDEN, {"z": {"a": "1/4", "b": "3/4"}, "y": {"a": "1"}}, lambda z, a, o, r: "y" if r == "0" else z)
    confirm("V", finite(0), "0", mu=HIDDEN)
    confirm("V", finite(1), "1/2", mu=HIDDEN)
    confirm("V", finite(1), "3/4", mu=TOLD)
    confirm("V", finite(1, opening="x"), "1", mu=TOLD)
    confirm("V", finite(2), "7/8", mu=HIDDEN)
    confirm("V", finite(3, action="a", weights=("2", "1")), "7/2", mu=HIDDEN)
    confirm("V", finite(2, weights=("0", "0")), "0", mu=HIDDEN)
    confirm("V", finite(2, policy="pi"), "87/128", mu=HIDDEN, pi=lots)
    confirm("V", finite(2, policy="pi", action="b"), "13/16", mu=HIDDEN, pi=lots)
    confirm("V", finite(1, TAILS, policy="pi"), "0", mu=HIDDEN, pi=lots)
    for weights in ("-1", "1"), ("1", "-1"):
        reject("discount is negative", ask("V", finite(1, weights=weights)), mu=HIDDEN)


def test_an_optimal_value_uses_only_what_is_shown():
    blind = {
        s: {a: [["o", r, "1", s, "_"]] for a, r in zip("ab", rs, strict=True)} for s, rs in (("s", "10"), ("t", "01"))
    }
    confirm("V", finite(2), "3/4", mu={**HIDDEN, "steps": blind})


def test_a_signed_kernel_whose_weights_cancel():
    steps = {"s": {"a": [("o", "0", "1", "t"), ("o", "0", "-1", "s")]}, "t": {"a": [("o", "1", "1", "t")]}}
    confirm("V", finite(2), "1/2", mu=machine(steps, signed=True))


def test_values_with_no_horizon():
    best, lots = [["s", None, "2"]], policy(ARMS, {"z": {"a": "3/4", "b": "1/4"}})
    confirm("V", endless(best), "2", mu=ARMS)
    confirm("V", endless(best, action="a"), "1", mu=ARMS)
    confirm("V", endless([["s", None, "1"]], rate="0"), "1", mu=ARMS)
    confirm("V", endless([["s", "z", "1/2"]], policy="pi"), "1/2", mu=ARMS, pi=lots)
    confirm("V", endless([["s", "z", "1/2"]], policy="pi", action="b"), "5/4", mu=ARMS, pi=lots)
    confirm("V", endless([["s", None, "2"], ["t", None, "2"]]), "3/2", mu=TOLD)
    always = policy(HIDDEN, {"z": {"b": "1"}})
    confirm("V", endless([["s", "z", "0"], ["t", "z", "2"]], policy="pi"), "1", mu=HIDDEN, pi=always)
    for value in "0", "3":
        reject("Bellman", ask("V", endless([["s", None, value]])), mu=ARMS)
    for rate in "1", "-1/2":
        reject("rate below 1", ask("V", endless([["s", None, "0"]], rate=rate)), mu=bandit(a={"0": "1"}))
    reject("needs an environment", ask("V", endless(best)), mu={**ARMS, "signed": True})


def test_no_maximum_over_a_hidden_state():
    vector = [["s", None, "2"], ["t", None, "2"]]
    reject("does not know", ask("V", endless(vector)), mu=HIDDEN)
    forks = machine({"s": {"a": [("o", "1", "1/2", "s"), ("o", "1", "1/2", "t")]}, "t": {"a": [("o", "1", "1", "t")]}})
    reject("does not know", ask("V", endless(vector)), mu=forks)
    own = [["s", "z", "2"], ["t", "z", "2"]]
    confirm("V", endless(own, policy="pi"), "2", mu=forks, pi=policy(forks, {"z": {"a": "1"}}))


def test_cases():
    maps = [[0, 0], [0, 1], [1, 0], [1, 1]]

    def cases(listed, last=FALSE):
        return ["cases", ["x", "y"], ["0", "1"], [[m, last if m == [1, 1] else FALSE] for m in listed]]

    accept(cases(maps))
    reject("formula holds", cases(maps, TRUE))
    for listed in maps[1:], maps[:-1], [*maps[:3], maps[0]], []:
        reject("not complete", cases(listed))
    reject("unknown", ["not", ["cases", ["x"], ["0", "1"], [[[0], TRUE], [[1], ["forged"]]]]])


def cycle(factor="1/2", upper=(), lower=()):
    sides = ({**at(environment=name, loop=[HEADS]), **dict(change)} for name, change in (("xi", upper), ("mu", lower)))
    return ["dominates", *sides, factor]


def test_a_cycle_against_dominance():
    accept(cycle(), xi=COIN, mu=ONE)
    accept(cycle(upper={"loop": [TAILS]}), xi=COIN, mu=ONE)
    accept(cycle("0"), xi=bandit(a={"0": "1"}), mu=ONE)
    accept(cycle("0", {"history": [HEADS]}, {"history": [HEADS]}), xi=bandit(a={"0": "1"}), mu=ONE)
    accept(cycle("2/3"), xi=COIN, mu=bandit(a={"1": "3/4"}))
    for factor in "1/3", "2/3":
        reject("does not shrink", cycle(factor), xi=COIN, mu=ONE)
    reject("does not shrink", cycle("1"), xi=COIN, mu=COIN)
    reject("does not shrink", cycle("2"), xi=ONE, mu=COIN)
    reject("between environments", cycle(), xi={**COIN, "signed": True}, mu=ONE)
    reject("different loops", cycle(upper={"opening": "_"}), xi=COIN, mu=ONE)
    reject("different loops", cycle("1/4", {"loop": [HEADS] * 2}, {"history": [HEADS]}), xi=COIN, mu=ONE)
    reject("different loops", cycle("1/4", {"history": [HEADS]}, {"loop": [HEADS] * 2}), xi=COIN, mu=ONE)
    reject("different histories", cycle("0", {"loop": [["a", "n", "1"]]}), xi=COIN, mu=ONE)
    reject("different histories", cycle("1/4", {"loop": [TAILS, HEADS]}, {"loop": [HEADS] * 2}), xi=COIN, mu=ONE)
    accept(cycle("1/2", {"history": [HEADS]}, {"history": [HEADS]}), xi=COIN, mu=ONE)
    reject("different histories", cycle("0", {"loop": [["a", "p", "1"]]}), xi=COIN, mu=ONE)
    reject("different histories", cycle("1/4", {"loop": [HEADS, TAILS]}, {"loop": [HEADS] * 2}), xi=COIN, mu=ONE)
    reject("impossible", cycle("1/2", {"history": [TAILS]}, {"history": [TAILS]}), xi=COIN, mu=ONE)
    once = machine({"s": {"a": [("o", "1", "1/2", "t")]}, "t": {"a": [("o", "1", "1", "t")]}})
    reject("does not close", cycle(), xi=once, mu=ONE)
    reject("does not shrink", cycle(), xi=COIN, mu=once)


def test_a_cycle_must_shrink_every_member_of_a_mixture():
    both = machine(
        {"s": COIN["steps"]["s"], "t": {"a": [("o", "1", "1", "t")]}}, [("s", "1/2", "_"), ("t", "1/2", "_")]
    )
    reject("does not shrink", cycle(), xi=both, mu=ONE)
    accept(cycle(), xi=bandit(a={"1": "1/4"}), mu=both)


def test_a_cycle_starts_from_its_first_observation():
    reject("impossible", cycle("1/2", {"opening": "x"}, {"opening": "x"}), xi=COIN, mu=ONE)


def test_a_cycle_has_two_histories_of_one_length():
    reject("malformed", cycle("1/2", {"history": [HEADS]}), xi=COIN, mu=ONE)


X, Y = ["unknown", 0], ["unknown", 1]


def prior(comparisons, *multipliers, size=2):
    return ["exists_prior", size, comparisons, list(multipliers)]


def test_multipliers_against_every_prior():
    much = [[">=", X, "2/3"], ["<=", "2/3", Y]]
    accept(prior(much, "1", "1"))
    accept(["or", prior(much, "1", "1"), prior([["==", ["/", ["*", "3", X], "2"], "-1"]], "-1")])
    accept(prior([[">", X, "1/2"], [">=", Y, "1/2"]], "1", "1"))
    accept(prior([["<", X, "0"], [">=", ["+", Y, LN2], "0"]], "1", "0", size=1))
    for forged in (
        prior(much, "1", "0"),
        prior(much, "0", "1"),
        prior(much, "0", "0"),
        prior([[">=", X, "1/2"], [">=", Y, "1/2"]], "1", "1"),
        prior([["==", X, "1/2"], ["==", Y, "1/2"]], "1", "1"),
        prior([[">", X, "0"]], "0"),
        prior([[">", X, "0"]], "1"),
        prior([[">=", NEAR_0, "0"]], "1"),
    ):
        reject("do not rule out", forged)
    reject("wrong multiplier", prior([[">=", X, "-1"], [">=", Y, "0"]], "-1", "0"))
    accept(prior([["==", X, "0"]], "-1", size=1))
    accept(prior([["==", ["+", X, Y, ["+"]], ["-", ["-", X, X], "1"]]], "-1"))
    reject("wrong multiplier", prior([["!=", X, "2"]], "1"))
    reject("malformed", prior(much, "1"))
    reject("no weights", prior(much, "1", "1", size=0))
    reject("outside exists_prior", ["or", prior(much, "1", "1"), ["==", X, "2"]])


@pytest.mark.parametrize(
    "term",
    [["*", X, Y], ["min", X, Y], ["^", X, "2"], ["/", "1/2", ["+", X, "1"]], ["+", "0", ["*", X, Y]], ["abs", X]],
)
def test_multipliers_need_linear_comparisons(term):
    reject("not linear", prior([[">", term, "1"]], "1"))
    reject("not linear", prior([["<", "1", term]], "1"))


def counting(*chances, **urn):
    """An estimator that pays 1 with each of `chances` in turn, as long as it has paid nothing else."""
    rows = {
        str(n): {"a": [("o", "1", p, str(n + 1)), ("o", "0", str(1 - Fraction(p)), f"{n} and a 0")]}
        for n, p in enumerate(chances)
    }
    return {**machine(rows, [("0", "1", "_")]), "urn": {"1": "1/2", "0": "1/2"}, **urn}


KT = counting("1/2", "3/4", "5/6", "7/8")
REPEATING = ["dominates_repeating", {"upper": "xi", "lower": "mu", "step": HEADS}]


def test_an_urn_falls_behind_a_sure_step_and_no_other():
    accept(REPEATING, xi=KT, mu=ONE)
    accept(REPEATING, xi=counting("2/3", urn={"1": "2", "0": "1"}), mu=ONE)
    reject("formula holds", REPEATING, xi=KT, mu=bandit(a={"1": "99/100"}))
    sure = {**machine({"s": {"a": [("o", "1", "1", "t")]}}), "urn": {"1": "1"}}
    reject("formula holds", REPEATING, xi=sure, mu=ONE)
    reject("the step moves", REPEATING, xi=KT, mu=KT)
    reject("the step moves", REPEATING, xi=KT, mu={**ONE, "signed": True})


def test_a_table_must_be_its_urn():
    for last in "1", "1/2":
        reject("not the urn's", REPEATING, xi=counting("1/2", "3/4", "5/6", last), mu=ONE)
    reject("not the urn's", REPEATING, xi=counting("1/2", urn={"1": "1", "0": "2"}), mu=ONE)
    reject("needs weights", REPEATING, xi=counting("1", urn={"1": "1", "0": "0"}), mu=ONE)
    stays = json.loads(json.dumps(KT))
    stays["steps"]["3"]["a"][0][3] = "3"
    reject("two contents", REPEATING, xi=stays, mu=ONE)
    stray = {**KT, "steps": {**KT["steps"], "later": {"a": [["o", "1", "1", "later", "1"]]}}}
    reject("not the urn's", REPEATING, xi=stray, mu=ONE)


def test_polynomials_stated_for_a_table_are_not_taken_on_trust():
    stated = {**REPEATING[1], "top": ["1", "2"], "bottom": ["2", "2"], "power": 2, "slope": "3"}
    table = {key: part for key, part in KT.items() if key != "urn"}
    with pytest.raises(replay.Unchecked, match="past the rows of its table"):
        accept(["dominates_repeating", stated], xi=table, mu=ONE)


def run(pi_values, best=(("s", "1"),), **more):
    """A query on errors, with γ = 0 unless it is given."""
    vectors = {"optimal": [[s, None, v] for s, v in best], "vector": list(map(list, pi_values))}
    return {"environment": "mu", "policy": "pi", "rate": "0", "epsilon": "1/2", **vectors, **more}


BAD, GOOD = {"a": "1"}, {"b": "1"}
LUCK = machine({"s": {"a": [("o", "0", "3/4", "s"), ("p", "0", "1/4", "s")], "b": [("o", "1", "1", "s")]}})
LEARNS = policy(LUCK, {"z": BAD, "y": GOOD}, lambda z, a, o, r: "y" if o == "p" else z)
LEARNING = [("s", "z", "0"), ("s", "y", "1")]
Z, W = ["s", "z"], ["s", "y"]


def test_the_most_errors():
    pi = policy(LUCK, {"z": BAD, "x": BAD, "y": GOOD}, lambda z, a, o, r: "x" if (z, o) == ("z", "p") else "y")
    values = [*LEARNING, ("s", "x", "0")]
    confirm("errors", run(values), "2", mu=LUCK, pi=pi)
    confirm("errors", run(values, epsilon="1"), "0", mu=LUCK, pi=pi)
    two = {**LUCK, "start": [["s", "1/2", "u"], ["s", "1/2", "v"]]}
    confirm("errors", run(values), "1", mu=two, pi={**pi, "start": {"u": "y", "v": "x"}})
    dies = machine({"s": {"a": [], "b": [("o", "1", "1", "s")]}})
    confirm("errors", run(LEARNING[:1]), "1", mu=dies, pi=policy(dies, {"z": BAD}))
    reject("no bound", ask("errors", run(LEARNING)), mu=LUCK, pi=LEARNS)
    reject("Bellman", ask("errors", run(values, [("s", "2")])), mu=LUCK, pi=pi)
    reject("Bellman", ask("errors", run([*LEARNING, ("s", "x", "1")])), mu=LUCK, pi=pi)
    query = run([("s", "z", "1"), ("t", "z", "0")], [("s", "1"), ("t", "1")])
    reject("does not know the first state", ask("errors", query), mu=HIDDEN, pi=policy(HIDDEN, {"z": BAD}))
    half = {**HIDDEN, "start": [*HIDDEN["start"], ["s", "1/4", "x"]]}
    reject("does not know the first state", ask("errors", query), mu=half, pi=policy(half, {"z": BAD}))


def test_the_expected_errors():
    def query(z, y):
        return run(LEARNING, visits=[[*Z, z], [*W, y]])

    confirm("expected_errors", query("4", "0"), "4", mu=LUCK, pi=LEARNS)
    confirm("expected_errors", query("4", "0"), "2", mu={**LUCK, "start": [["s", "1/2", "_"]]}, pi=LEARNS)
    # The last solves the equation, but is not 0 where no error lies ahead.
    for z, y in ("3", "0"), ("5", "0"), ("5", "1"):
        reject("fail their equation", ask("expected_errors", query(z, y)), mu=LUCK, pi=LEARNS)


def test_waiting_times():
    query = {"environment": "mu", "policy": "pi", "until": ["y"]}
    confirm("mean_time", {**query, "visits": [[*Z, "4"], [*W, "0"]]}, "4", mu=LUCK, pi=LEARNS)
    back = policy(LUCK, {"z": {"a": "1/2", "b": "1/2"}, "y": GOOD}, lambda z, a, o, r: "y" if o == "p" else "z")
    confirm("mean_time", {**query, "visits": [[*Z, "8"], [*W, "0"]]}, "8", mu=LUCK, pi=back)
    for steps, value in enumerate(["0", "1/8", "15/64"]):
        confirm("chance_by", {**query, "steps": steps}, value, mu=LUCK, pi=back)
    confirm("chance_by", {**query, "until": ["z"], "steps": 0}, "1", mu=LUCK, pi=back)
    reject("a run needs", ask("chance_by", {**query, "steps": 1}), mu={**LUCK, "signed": True}, pi=back)


def test_a_cycle_of_errors():
    def lasso(path, loop, op="errors_bounded", **more):
        return [op, run(LEARNING, path=path, cycle=loop, **more)]

    accept(lasso([Z], [Z]), mu=LUCK, pi=LEARNS)
    accept(lasso([Z, Z], [Z, Z]), mu=LUCK, pi=LEARNS)
    reject("impossible path", lasso([W], [W]), mu=LUCK, pi=LEARNS)
    reject("impossible path", lasso([Z], [W, Z]), mu=LUCK, pi=LEARNS)
    reject("does not close", lasso([Z], [Z, W]), mu=LUCK, pi=LEARNS)
    reject("malformed", lasso([Z], []), mu=LUCK, pi=LEARNS)
    reject("start at an error", lasso([Z, W], [W]), mu=LUCK, pi=LEARNS)
    reject("start at an error", lasso([Z], [Z], epsilon="1"), mu=LUCK, pi=LEARNS)
    reject("leave the error for good", lasso([Z], [Z], "errors_end"), mu=LUCK, pi=LEARNS)
    turns = policy(LUCK, {"y": GOOD, "z": BAD}, lambda z, *_: "y" if z == "z" else "z")
    accept(lasso([W, Z], [W, Z], "errors_end"), mu=LUCK, pi=turns)
    mortal = bandit(a={"0": "1/2"}, b={"1": "1"})
    stubborn = policy(mortal, {"z": BAD, "y": GOOD})
    accept(lasso([Z], [Z]), mu=mortal, pi=stubborn)
    reject("a run can end", lasso([Z], [Z], "errors_end"), mu=mortal, pi=stubborn)
    frail = bandit(a={"0": "1"}, b={"1": "1/2"})
    swaps = policy(frail, {"z": BAD, "y": GOOD}, lambda z, *_: "y" if z == "z" else "z")
    query = run([("s", "z", "0"), ("s", "y", "1/2")], [("s", "1/2")], epsilon="0", path=[Z], cycle=[W, Z])
    reject("a run can end", ["errors_end", query], mu=frail, pi=swaps)
    reject("does not close", lasso([W], [Z]), mu=LUCK, pi=turns)
    late = policy(LUCK, {"y": GOOD, "z": BAD}, lambda *_: "z")
    accept(lasso([W, Z], [Z], "errors_end"), mu=LUCK, pi=late)
