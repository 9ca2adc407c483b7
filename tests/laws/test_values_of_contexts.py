"""Which values of a context `at=` stands for."""

from fractions import Fraction

from verifier import laws

LAST = laws.Context.last("o", start=0)


def test_text_with_a_leading_zero_is_no_number():
    law = laws.Law({"r": 1}, LAST, at="00")
    assert (law.says(0, 0), law.says("00", 0)) == ({}, {"r": 1})


def test_each_part_is_read_by_itself():
    both = LAST.beside(laws.Context.last("r", start=0))
    assert laws.Law({"r": 1}, both, at=["1", "1/2"]).says(("1", Fraction(1, 2)), 0) == {"r": 1}


def test_a_tabular_law_speaks_at_one_value():
    table = laws.tabular(laws.Space([0], {"o": ("0", "1"), "r": (0, 1)}), LAST, ["r"])
    assert [sum(bool(law.says(value, 0)) for law in table) for value in (0, "0", "1")] == [2, 2, 2]


def test_a_reward_that_is_written_as_text_refutes_no_true_law():
    space, law = laws.Space([0], {"r": (0, "1/2", 1)}), laws.Law({"r": "1/2"})
    assert laws.M(laws.LawSet(space, [law])).then(0, 0, "1/2").surviving == (law,)
