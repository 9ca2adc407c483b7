"""`next` raises StopIteration where a lookup has no match. That never ends a sum, a conjunction or a list early."""

import pytest

import verifier as v

ARMS = v.iid({0: {1: 1}, 1: {0: 1}, 2: {1: 1}})
ANY_ARM, FIRST = v.Policy.uniform([0, 1, 2]), v.Policy.always(0)


def lookup(key):
    return next(value for name, value in [(0, 0), (2, 5)] if name == key)


class ByLookup(v.Policy):
    def __init__(self):
        super().__init__(lambda memory: 0)

    def act(self, memory):
        return super().act(lookup(1))


def lemma(w):
    return v.term(lookup(1)) == 0


ASKERS = {
    "for_all": lambda w: v.for_all([0, 1, 2], lambda k: v.term(lookup(k)) <= 0),
    "sum_over": lambda w: v.sum_over([0, 1, 2], lookup) == 0,
    "two sets": lambda w: v.max_over([0], [0, 1, 2], lambda j, k: lookup(k)) == 0,
    "a mean": lambda w: v.next_action(ANY_ARM).mean(lookup) == 0,
    "reachable": lambda w: v.sum_over(v.reachable(ARMS, ANY_ARM, 2), lambda h: lookup(h[0].action) if h else 0) == 0,
    "total": lambda w: v.total(ARMS, ANY_ARM, 1, 2, lambda h: lookup(h[0].action) if h else 0) == 0,
    "exists": lambda w: ~v.exists("k", [0, 1, 2], lambda k: v.term(lookup(k)) > 0),
    "a derivative": lambda w: v.derivative(lambda x: x * lookup(1), 0) == 0,
    "a discount": lambda w: 1 + v.V(ARMS, FIRST, v.Discount.sequence(lookup), 3) == 1,
    "a policy": lambda w: 1 + v.V(ARMS, v.Policy(lambda h: lookup(len(h))), 1, 2) == 1,
    "a subclass": lambda w: 1 + v.V(ARMS, ByLookup(), 1, 2) == 1,
    "a function of states": lambda w: v.norm((M := w.mdp("M")).vector(lookup) * M.gamma) == 0,
    "a lemma": lambda w: w.use(v.claim(lemma)) or v.term(0) == 0,
}


@pytest.mark.parametrize("body", ASKERS.values(), ids=ASKERS)
def test_a_lookup_with_no_match_is_an_error(body):
    result = v.check(v.claim(body))
    assert (result.verdict, "a lookup with no match" in result.reason) == ("error", True), result.reason


@pytest.mark.parametrize("around", [lambda x: 1 + x <= 1, lambda x: v.maximum(0, x) == 0], ids=["sum", "maximum"])
def test_a_value_stays_in_the_statement_for_all_sizes(around):
    phases = v.Discount.sequence(lambda t: next(weight for end, weight in [(20, 0), (50, 1)] if t < end))

    def body(w):
        mu, pi, m = w.environment("mu"), w.policy("pi"), w.horizon("m")
        return (v.term(m) <= 50).implies(around(v.V(mu, pi, phases, m)))

    assert v.check(v.claim(body)).strength not in ("all-horizons", "universal")
