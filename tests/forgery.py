"""Small witnesses written by hand, for the tests of replay."""

import pytest

from verifier import replay

TRUE, FALSE = ["==", "0", "0"], ["==", "0", "1"]


def machine(steps, start=(("s", "1", "_"),), signed=False, after=None):
    """`steps[state][action]` lists (observation, reward, probability, next state), and a reward shown if it differs."""
    rows = {s: {a: [[*b, b[1]][:5] for b in row] for a, row in each.items()} for s, each in steps.items()}
    actions = list({a: None for each in steps.values() for a in each})
    return {"signed": signed, "actions": actions, "start": list(map(list, start)), "steps": rows, "after": after}


def bandit(**arms):
    """Each arm maps rewards to probabilities."""
    return machine({"s": {a: [("o", r, p, "s") for r, p in arm.items()] for a, arm in arms.items()}})


def policy(mu, act, update=lambda z, *_: z):
    """A policy for `mu` that starts from the first memory of `act`."""
    percepts = {(a, b[0], b[4]): None for rows in mu["steps"].values() for a, row in rows.items() for b in row}
    return {
        "start": {seen: next(iter(act)) for *_, seen in mu["start"]},
        "act": act,
        "update": [[z, *step, update(z, *step)] for z in act for step in percepts],
    }


def witness(formula=FALSE, assumptions=(), pi=None, **environments):
    policies = {"pi": pi} if pi else {}
    return {
        "format": 1,
        "formula": formula,
        "assumptions": assumptions,
        "environments": environments,
        "policies": policies,
    }


def accept(*parts, **machines):
    replay.check(witness(*parts, **machines))


def reject(why, *parts, **machines):
    with pytest.raises(replay.Rejected, match=why):
        accept(*parts, **machines)


def confirm(op, query, value, **machines):
    """Replay finds `value` for the query, and takes no other."""
    accept(["!=", [op, query, value], value], **machines)
    for wrong in "-77", "77":
        reject("and the witness says", ["==", [op, query, wrong], "0"], **machines)
