"""Definition 8 calls a set of laws maximal if it predicts all that the whole class does, and says when one is coherent.

Its formula for coherence has a slip: where one law predicts a feature, it lets no other law be silent on that feature.
The paper's own Example 3 then has no coherent, maximal set. The authors surely meant that laws must agree where both
predict, and so we read it everywhere else.
"""

from collections.abc import Callable
from itertools import combinations, permutations, product

from theorems.laws import PAPER, fixed_bits
from verifier import Formula, Formulas, World, all_of, any_of, chance, claim, defined, exists, laws

ITEM = PAPER.item("Definition 8", rests_on=["Definition 7"])
SUBSETS = [S for size in range(5) for S in combinations(range(4), size)]


def coherent_and_maximal(T: laws.LawSet, printed: bool) -> Callable[[tuple[int, ...]], Formula]:
    """The definition, for the laws at the places S of T. They ignore the history, so the first step stands for all."""
    features = T.space.features
    said = {(i, j): laws.forecast(T.space, law, j) for i, law in enumerate(T) for j in features}

    def says(i: int, j: str, value: int | None) -> Formula:
        return chance(said[i, j], [], 0, value) == 1

    def fits(i: int, k: int, j: str) -> Formula:
        same = any_of(says(i, j, value) & says(k, j, value) for value in (0, 1))
        return says(k, j, None) | (same if printed else same | says(i, j, None))

    def holds(S: tuple[int, ...]) -> Formula:
        maximal = all_of(any_of(~says(i, j, None) for i in S) for j in features)
        coherent = all_of(fits(i, k, j) for i, k in permutations(S, 2) for j in features)
        return defined("maximal", [S], maximal) & defined("coherent", [S], coherent)

    return holds


@claim(source=ITEM, expect="refuted", fault="slip")
def as_printed(w: World) -> Formulas:
    """Some subset of Example 3's laws for two features is coherent and maximal.

    A maximal set holds a law x₀ = u and a law x₁ = v. The second is silent on x₀, so the printed formula lets the first
    say nothing but the blank there. Yet it says u. The tables give what each law says of x₀, as an observation, and a
    dash is the blank. Below, blank(τ) is the probability that τ is silent on x₀.
    """
    T = fixed_bits(2)
    silent = [defined("blank", [law.name], chance(laws.forecast(T.space, law, "x0"), [], 0, None)) for law in T]
    yield exists("u,v", product((0, 1), repeat=2), lambda said: silent[said[0]] >= silent[2 + said[1]])


@claim(source=ITEM, repairs=[as_printed], fails_if={"coherence is as printed": {"printed": True}})
def repaired(w: World, printed: bool = False) -> Formulas:
    """Call laws coherent if they agree wherever two of them predict the same feature. Of the 16 subsets of those four
    laws, the coherent and maximal ones are then the four with one law for each feature.
    """
    S = w.choice("S", SUBSETS)
    holds = coherent_and_maximal(fixed_bits(2), printed)(S)
    yield holds if S in [(0, 2), (0, 3), (1, 2), (1, 3)] else ~holds
