"""What a witness holds for its reader must never cost it its verdict."""

from theorems.laws import theorem_02
from verifier import P, automaton, chance, check, claim, iid, laws, single_bit


def test_a_source_is_whole_even_where_its_start_never_leads():
    witness = check(theorem_02.as_printed).witness
    assert set(witness["inputs"]["sources"]["mu"]["steps"]) == {"usual", "differed"}
    (agent,) = witness["inputs"]["agents"].values()
    assert [decision["value"] for decision in agent["decisions"]] == ["4/3"]
    assert {"4/3", "19/15", "6/5"} <= {value for _, value in witness["inputs"]["values"]}


def test_a_source_that_is_undefined_further_on_is_left_out():
    @claim(expect="refuted")
    def short(w):
        mu = automaton([0], 0, lambda t, _: [{(0, "1/2"): 1}][t], lambda t, *_: t + 1)
        yield P(single_bit(mu), [(0, 0, 1)]) == 1

    result = check(short)
    assert result.verdict == "refuted" and result.witness["inputs"]["sources"] == {}


def test_a_law_that_is_undefined_in_another_context_is_not_listed():
    @claim(expect="refuted")
    def partial(w):
        space = laws.Space((0, 1), {"r": (0, 1)})
        law = laws.StochasticLaw(lambda last, a: {"r": {0: {a: 1}}[last]}, laws.Context.last("r", 0))
        yield chance(laws.optimist(laws.LawSet(space, [law]), 0), [], 0) == 1

    result = check(partial)
    assert result.verdict == "refuted"
    assert [law["rows"] for law in result.witness["inputs"]["agents"]["optimist"]["laws"]] == [None]


def test_many_laws_are_counted():
    @claim(expect="refuted")
    def never_errs(w):
        space = laws.Space(range(20), {"r": (0, 1)})
        agent = laws.optimist(laws.LawSet(space, laws.tabular(space)), "1/2")
        yield laws.errors(iid({a: {int(a == 19): 1} for a in range(20)}), agent, "1/2", "1/4") == 0

    (agent,) = check(never_errs).witness["inputs"]["agents"].values()
    assert agent["size"] == 40 and len(agent["laws"]) == 24
