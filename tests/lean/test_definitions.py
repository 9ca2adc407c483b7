"""Lean's definitions give replay's numbers, on seeded random tables."""

import random
from fractions import Fraction
from itertools import product

import pytest

from verifier import replay
from verifier.lean.refutation import refutation
from verifier.lean.tables import Tables
from verifier.lean.text import Source

ACTIONS, OBSERVATIONS, REWARDS, STATES, MEMORIES = ["0", "go"], ["0", "1"], ["0", "1/2", "_"], "abc", "yz"
STEPS = [list(step) for step in product(ACTIONS, OBSERVATIONS, REWARDS)]
KINDS = ["visible", "hidden", "two openings"]


def weights(rng, n, whole):
    given = [rng.randint(1, 3) for _ in range(n)]
    total = sum(given) + (0 if whole else rng.randint(0, 1))
    return [str(Fraction(x, total)) for x in given]


def environment(rng, kind):
    after = {(s, *step): rng.choice(STATES) for s in STATES for step in STEPS}

    def row(s, a):
        percepts = [(rng.choice(OBSERVATIONS), rng.choice(REWARDS)) for _ in range(2)]
        return [
            [o, "1/3" if r == "_" else r, p, after[s, a, o, r] if kind == "visible" else rng.choice(STATES), r]
            for (o, r), p in zip(percepts, weights(rng, 2, False), strict=True)
        ]

    first = {"visible": [("a", "0")], "hidden": [("a", "0"), ("b", "0")]}.get(
        kind, [("a", "0"), ("b", "1"), ("c", "1")]
    )
    return {
        "signed": False,
        "actions": ACTIONS,
        "start": [[s, w, o] for (s, o), w in zip(first, weights(rng, len(first), False), strict=True)],
        "steps": {s: {a: row(s, a) for a in ACTIONS} for s in STATES},
        "after": [[*key, to] for key, to in after.items()] if kind == "visible" else None,
    }


def tables(rng, kind):
    policy = {
        "start": {o: rng.choice(MEMORIES) for o in OBSERVATIONS},
        "act": {z: dict(zip(ACTIONS, weights(rng, 2, True), strict=True)) for z in MEMORIES},
        "update": [[z, *step, rng.choice(MEMORIES)] for z in MEMORIES for step in STEPS],
    }
    machines = {"environments": {"mu": environment(rng, kind)}, "policies": {"pi": policy}}
    return {"format": 2, "draws": {}, "assumptions": [], **machines}


def possible_history(rng, checker, length):
    history = []
    for _ in range(length):
        history.append(rng.choice([x for x in STEPS if checker.environments["mu"].joint("0", [*history, x])]))
    return history


def quantities(rng, checker):
    """Each operation, after the empty history, a possible one, and random ones, most of which are impossible."""
    for history in [], possible_history(rng, checker, 2), *([rng.choice(STEPS) for _ in range(n)] for n in (1, 2, 2)):
        at = {"environment": "mu", "opening": rng.choice([None, "0"]), "history": history}
        discount = [[rng.choice(["1", "1/2"]), rng.choice(["1", "2/3"])] for _ in range(2)]
        yield "P", at
        yield "P", at | {"history": [[a, rng.choice([o, None]), rng.choice([r, None])] for a, o, r in history]}
        yield "chance", at | {"step": [rng.choice(ACTIONS), rng.choice(OBSERVATIONS), rng.choice([None, *REWARDS])]}
        yield "act", {"policy": "pi", "opening": "0", "history": history, "action": "go"}
        for policy, action in product(["pi", None], [None, "go"]):
            yield "V", at | {"policy": policy, "action": action, "weights": discount}


def saying(witness, equations):
    """A witness whose refutation says that all of `equations` hold."""
    return witness | {"formula": ["not", ["and", *equations]]}


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS, range(2))))
def test_quantities_agree_with_replay(objection, kind, seed):
    rng = random.Random(f"{kind} {seed}")
    checker = replay.Checker(witness := tables(rng, kind))
    values = [(op, query, str(getattr(checker, op)(query))) for op, query in quantities(rng, checker)]
    assert {checker.P(query) > 0 for op, query, _ in values if op == "V" and query["history"]} == {True, False}
    replay.check(witness := saying(witness, [["==", list(term), term[2]] for term in values]))
    assert objection(refutation(witness)) == ""


def test_a_wrong_number_is_rejected(objection):
    checker = replay.Checker(witness := tables(random.Random(0), "hidden"))
    query = {"environment": "mu", "opening": None, "history": [], "policy": None, "action": None}
    wrong = str(checker.V(query := query | {"weights": [["1", "1/2"]] * 2}) + Fraction(1, 1000))
    assert "Tactic `decide`" in objection(refutation(saying(witness, [["==", ["V", query, wrong], wrong]])))


def test_the_quantities_that_only_proofs_use_agree_with_replay(objection):
    rng = random.Random(1)
    checker = replay.Checker(witness := tables(rng, "visible"))
    written, start = Tables(witness), Fraction(witness["environments"]["mu"]["start"][0][1])
    mu, at, equations = written.environment("mu"), {"environment": "mu", "opening": None}, []
    for history in possible_history(rng, checker, 3), [rng.choice(STEPS) for _ in range(3)]:
        steps = ", ".join(written.step(*step) for step in history)
        equations.append(f"(joint {mu}.1 [{steps}]).mass = {checker.P(at | {'history': history})}")
    for action in None, "0":
        best = checker.V(at | {"history": [], "policy": None, "action": action, "weights": [["1", "1/2"]] * 3})
        first = f"(some {written.action(action)})" if action else "none"
        equations.append(f"optimalAt {mu}.1 (List.replicate 3 (1, 1 / 2)) {first} 0 = {best / start}")
    theorem = f"theorem same : {' ∧ '.join(equations)} := by decide +kernel"
    assert objection(Source(written.definitions(), [theorem], ["same"], "Tables")) == ""


def test_rows_that_are_no_semimeasures_agree_with_replay(objection):
    rng, environments, formulas = random.Random(2), {}, []
    for i in range(6):
        environments[f"mu{i}"] = table = environment(rng, "hidden") | {"signed": True}
        rng.choice(table["steps"]["c"]["go"])[2] = rng.choice(["-1/9", "1", "0"])
    checker = replay.Checker(witness := tables(rng, "hidden") | {"environments": environments})
    for name, steps in product(environments, (1, 3)):
        formula = ["is_environment", name, steps]
        formulas.append(formula if checker.holds(formula) else ["not", formula])
    assert {formula[0] for formula in formulas} == {"is_environment", "not"}
    assert objection(refutation(saying(witness, formulas))) == ""
