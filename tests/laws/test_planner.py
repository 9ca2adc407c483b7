"""The planners against plain enumeration, and the search for subsets against trying them all."""

from fractions import Fraction as F
from itertools import combinations

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from verifier import laws
from verifier.core.discount import Discount
from verifier.core.value import value
from verifier.laws import Context, Law, LawSet, Space, StochasticLaw

SPACE = Space([0, 1], {"s": (0, 1), "y": (0, 1), "r": (0, "1/2", 1)})
STATE = Context.last("s", 0)
CELLS = [(s, a, f) for s in (0, 1) for a in (0, 1) for f in SPACE.features]


def table_law(table):
    return Law(lambda s, a: {f: v for (*place, f), v in table.items() if place == [s, a]}, STATE)


def draw_laws(rng, complete):
    """The pieces of up to three random worlds, cut in different ways."""
    made = []
    for _ in range(rng.randint(1, 3)):
        cut = rng.choice([lambda c: c[:2], lambda c: c[0], lambda c: c[2], lambda c: c[1], lambda c: rng.randrange(3)])
        pieces = {}
        for cell in CELLS:
            pieces.setdefault(cut(cell), {})[cell] = rng.choice(SPACE.features[cell[2]])
        made += [table_law(piece) for piece in pieces.values() if (complete and not made) or rng.random() < 0.7]
    return LawSet(SPACE, made)


def draw_background(rng):
    def row():
        weights = {(s, 0, r): rng.randint(0, 2) for s in (0, 1) for r in (0, 1)} | {(0, 1, 0): 1}
        return {("s", "y", "r"): {x: F(w, sum(weights.values())) for x, w in weights.items()}}

    rows = {(v, a): row() for v in (0, 1) for a in (0, 1)}
    return StochasticLaw(lambda v, a: rows[v, a], rng.choice([STATE, Context.last("y", 0)]))


def compare(rng, T, background, planners):
    gamma, lookahead = rng.choice([(0, None), ("1/2", None), ("9/10", None), ("9/10", None), (1, 3), ("1/2", 2)])
    known = laws.M(T) if background is None else laws.M_bar(background, T)
    truth = rng.choice(list(known))
    state = truth.start[0].state
    for _ in range(3):
        listed = laws.optimistic(gamma, lookahead=lookahead)(list(known))
        for planner in planners:
            plan = laws.optimistic(gamma, lookahead=lookahead, planner=planner)(known)
            assert plan[:2] == listed[:2] if plan.exact else planner == "relaxed" and plan.value >= listed.value
        action = rng.choice([0, 1])
        branch = rng.choice(truth.step(state, action))
        known, state = known.then(action, branch.observation, branch.shown), branch.state


@settings(max_examples=60)
@given(st.randoms(use_true_random=True))
def test_planners_agree_with_enumeration(rng):
    compare(rng, draw_laws(rng, True), None, ["auto", "lazy", "relaxed", "listed"])


@given(st.randoms(use_true_random=True))
def test_planners_agree_with_enumeration_over_a_background(rng):
    T = draw_laws(rng, False)
    assume(any(T.coherent(S) and T.maximal(S) for n in range(len(T) + 1) for S in combinations(T, n)))
    compare(rng, T, draw_background(rng), ["auto", "relaxed", "listed"])


@given(st.randoms(use_true_random=True))
def test_subsets_are_those_that_are_coherent_and_complete(rng):
    T = draw_laws(rng, True)
    plain = {S for n in range(len(T) + 1) for S in combinations(T, n) if T.complete(S) and T.coherent(S)}
    assert set(laws.M(T).subsets()) == plain
    assert laws.M(T).size == len(plain)


@settings(max_examples=15)
@given(st.randoms(use_true_random=True))
def test_the_optimist_over_laws_is_the_optimist_over_their_environments(rng):
    T = draw_laws(rng, True)
    members = list(laws.M(T))
    plain = laws.Agent(laws.optimistic("2/3"), laws.consistent(members))
    truth = rng.choice(members)
    runs = [laws.Analysis(truth, agent, "2/3") for agent in (plain, laws.optimist(T, "2/3"))]
    assert runs[0].gaps(12) == runs[1].gaps(12)


def test_the_relaxed_planner_marks_an_upper_bound():
    space = Space([0], {"s": (0, 1), "r": (0, 1)})
    rivals = [Law(lambda s, _, k=k: {"s": 1 - s, "r": int(s == k)}, STATE) for k in (0, 1)]
    T = LawSet(space, rivals)
    assert laws.optimist(T, "1/2").after()[1:] == (F(4, 3), "lazy", True)
    assert laws.optimist(T, "1/2", planner="relaxed").after()[1:] == (2, "relaxed", False)


def test_laws_that_span_actions_need_no_search_if_one_member_attains_the_relaxed_plan():
    space = Space([-1, 1], {"s": range(20), "r": (0, 1)})
    ring = Law(lambda s, a: {"s": (s + a) % 20}, STATE)
    T = LawSet(space, [ring, *(Law({"r": r}, STATE, at=s) for s in range(20) for r in (0, 1))])
    assert laws.optimist(T, "1/2").after([(1, 1, 0)]) == ((1,), 2, "relaxed", True)


def test_the_optimist_may_switch_stochastic_laws():
    space = Space([0], {"s": (0, 1), "r": (0, 1)})
    flip = StochasticLaw(lambda s, _: {"s": {1 - s: 1}}, STATE)
    rivals = [StochasticLaw(lambda s, _, k=k: {"r": {int(s == k): "3/4", int(s != k): "1/4"}}, STATE) for k in (0, 1)]
    T = LawSet(space, [flip, *rivals])
    best = laws.Xi(T).switching(lambda s, _: [flip, rivals[s]], STATE)
    assert laws.optimist(T, "1/2").after().value == value(best, None, Discount.geometric("1/2"), None) == F(3, 2)


def test_laws_of_the_whole_history_to_a_horizon():
    space = Space([0, 1], {"r": (0, 1)})
    rivals = [Law(lambda past, a, k=k: {"r": int(a == (len(past) + k) % 2)}) for k in (0, 1)]
    T = LawSet(space, rivals, horizon=4)
    agent = laws.optimist(T, 1)
    assert [value(mu, agent, Discount.geometric(1), 4) for mu in laws.M(T)] == [4, 3]
    assert agent.after([(0, 0, 0)])[:2] == ((0,), 3)
