import pytest

from verifier import InputError, P, chance, check, claim, for_all, generic, if_else, max_over, same, sum_over, term
from verifier.language.binders import binding_of
from verifier.language.display import tree
from verifier.prove.result import Finding
from verifier.report.notation import Notation


def printed(node):
    return Notation(Finding(formulas=[tree(node)]))(tree(node)).text


def test_a_binder_over_listed_letters_is_its_unrolling():
    assert sum_over((1, 2), iter((3, 4)), lambda x, y: x * y).expr == 21
    assert max_over({1, 5, 2}, lambda x: -x).expr == -1
    assert sum_over((), lambda x: 1).expr == 0
    assert for_all((1, 2), lambda x: term(x) > 1).evaluate() is False


def test_it_prints_one_body_only_where_that_gives_every_case():
    f = generic().function("f")
    assert printed(sum_over((0, 1), (2, 3), lambda a, o: f(a, o, 0))) == "Σ_{a ∈ {0, 1}, o ∈ {2, 3}} f(a, o, 0)"
    assert printed(sum_over((0, 1), lambda a: f(1 - a))) == "f(1) + f(0)"
    assert printed(for_all((0, 1), lambda a: if_else(same(a, 1), 1, 0) >= 0)) == "∀a ∈ {0, 1}: 1[a = 1] ≥ 0"


def test_an_abstract_set_calls_the_body_once_on_its_stand_in():
    class Letters:
        def stand_in(self, name):
            return f"any {name}"

    binding = binding_of(for_all(Letters(), lambda a: same(a, "any a")))
    assert (binding.kind, binding.name, binding.elements) == ("all", "a", ("any a",))
    assert [body.evaluate() for body in binding.bodies] == [True]


def test_only_the_branch_that_applies_is_evaluated():
    assert if_else(term(0) > 0, 1 / term(0), 7).expr == 7


def test_claims_with_binders_are_proved_and_refuted():
    @claim(fails_if={"mass may be missing": {"semimeasure": True}})
    def total_mass(w, semimeasure=False):
        mu, h = w.environment("mu", semimeasure=semimeasure), w.history()
        step = lambda a: sum_over(w.observations, w.rewards, lambda o, r: P(mu, h.then(a, o, r)))  # noqa: E731
        yield for_all(w.actions, lambda a: (step(a) == P(mu, h)) & (chance(mu, h, a) == 1))

    assert check(total_mass).as_expected


@pytest.mark.parametrize("given", [((0, 1),), ((0, 1), 3), (3, lambda x: x), ((0,), lambda: 1), ((), lambda x: x)])
def test_a_malformed_binder_is_refused(given):
    with pytest.raises(InputError):
        max_over(*given)
