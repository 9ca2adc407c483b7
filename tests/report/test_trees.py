from fractions import Fraction

from verifier import Mixture, Policy, V, Vstar, check, claim, iid, mdp
from verifier.report.evidence import parts
from verifier.report.histories import drawings


def mean(fork, rate):
    """One Bellman step, read off the drawing."""
    return sum(child.chance * (child.label[1] + rate * (child.worth or 0)) for child in fork.children)


def test_the_roots_hold_the_values_that_replay_accepted(refutations):
    compared = 0
    for result in refutations.values():
        values = [(query, value) for _, query, value in parts(result.witness["formula"], "V")]
        drawn = drawings(result.witness)
        for drawing in drawn:
            for query, value in values:
                if query == drawing.query:
                    assert str(drawing.root.worth) == value
                    compared += 1
    assert compared >= 1


def test_optimal_values_can_be_checked_by_hand():
    @claim(expect="refuted")
    def greedy_is_best(w):
        moves = {0: {0: [(1, 0, "1/4")], 1: [(1, 1, 0)]}, 1: {0: [(1, 1, 0)], 1: [(1, 1, 1)]}}
        yield Vstar(mdp(moves, 0), 1, 2) == "1/2"

    root = drawings(check(greedy_is_best).witness)[0].root
    assert [action.worth for action in root.children] == [Fraction(1, 2), 1]
    for fork in root.forks():
        if fork.kind == "action":
            assert fork.worth == mean(fork, 1)
        elif fork.children:
            assert fork.worth == max(child.worth for child in fork.children)


def test_probabilities_multiply_along_the_marked_path(refutations):
    fork = drawings(refutations["lemma_02.joint"].witness)[0].root
    while fork.children:
        (child,) = (child for child in fork.children[0].children if child.marked)
        assert child.worth == fork.worth * child.chance
        fork = child
    assert fork.worth == Fraction(3, 4)


def test_mass_that_is_missing_from_the_start_stays_missing():
    @claim(expect="refuted")
    def halved(w):
        yield V(Mixture({iid({0: {0: "1/2", 1: "1/2"}}): "1/2"}), Policy.always(0), 1, 2) == 2

    (action,) = drawings(check(halved).witness)[0].root.children
    assert action.worth == mean(action, 1) == Fraction(1, 2)


def test_a_tree_that_only_repeats_a_table_is_not_drawn(refutations):
    assert drawings(refutations["definition_06.as_printed"].witness) == []
    assert drawings(refutations["theorem_03.as_printed"].witness) == []
