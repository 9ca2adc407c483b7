"""A size that the scope cuts off makes a proof bounded, and a size is no alphabet."""

import pytest

from verifier import check, claim, term


@pytest.mark.parametrize(
    ("draw", "strength"),
    [
        (lambda w: w.horizon("m"), "bounded"),
        (lambda w: len(w.history("h", actions=[0], observations=[0], rewards=[0])), "bounded"),
        (lambda w: w.action("a"), "bounded"),
        (lambda w: w.action("a", range(5)), "instance"),
    ],
)
def test_only_a_family_that_is_checked_in_full_is_an_instance(draw, strength):
    @claim
    def small(w):
        yield term(draw(w)) < 5

    result = check(small)
    assert (result.verdict, result.strength) == ("proved", strength)


@pytest.mark.parametrize("kind", ["actions", "observations", "rewards"])
def test_a_number_in_place_of_an_alphabet_is_named(kind):
    @claim
    def counted(w):
        w.environment("mu", **{kind: 2})
        yield term(0) == 0

    result = check(counted)
    assert result.verdict == "error"
    assert "such as range(2), and not as the number 2" in result.reason
