"""Catt, Hutter and Veness, "On Reward Binarisation and Bayesian Agents": one module for each numbered item."""

from fractions import Fraction

from verifier import Discount, Paper, Term, World, exact_rewards, iid

PAPER = Paper(
    "On Reward Binarisation and Bayesian Agents",
    "Catt, Hutter and Veness",
    preface="""The bar μ̄ is that of Definition 1, unless Definition 6 is named. Two other ways to pay a bit appear in
    the repairs. Where μ pays r, its pushforward pays ⟨r⟩, and its channel form pays 1 with probability r. In both, μ
    goes on from its true history, which the agent does not see; under the bar it goes on as if it had paid the bit.

    Unless an example says otherwise, it has one action, one observation and the rewards {0, 1/2, 1}, and ⟨·⟩ is
    `rounded_up`, which sends 0 to 0 and the others to 1. Three environments recur: “half” always pays 1/2, “one”
    always pays 1, and “coin” pays a fair bit. Each answers so after every history, possible or not. A mixture learns
    by Bayes' rule. A constant discount weighs the next reward by 1, as in the paper's proofs. The code of a reward
    is b₀.b₁b₂… in binary, and g is the map of Definition 19, which spells actions out in bits.""",
)
ENUMERABLE = (
    "The paper's main class, of all semimeasures with enumerable joint probabilities, has the hypothesis of Theorems"
    " 10, 14 and 24. That is an argument about computability, and is not machine-checked."
)

HALF = Fraction(1, 2)
REWARDS = (Fraction(0), HALF, Fraction(1))
BINARY = exact_rewards(1)
"""The rewards 0 and 1."""
WIDTHS = range(1, 9)
"""The numbers of bits for which the theorems on codes are stated."""

# Three environments with one action and one observation, which answer alike on every history, possible or not.
half = iid({0: {HALF: 1}}, name="half")
one = iid({0: {1: 1}}, name="one")
coin = iid({0: {0: HALF, 1: HALF}}, name="coin")


def paying(*rewards: Fraction | int) -> list[tuple[int, int, Fraction | int]]:
    """The history with these rewards, where there is one action and one observation."""
    return [(0, 0, reward) for reward in rewards]


def any_life(w: World) -> tuple[Discount | Term, int | None]:
    """A discount and a horizon: any weights up to any horizon, or any rate below 1 with no horizon."""
    if w.choice("life", ("finite", "endless")) == "finite":
        return w.discount("gamma_t"), w.horizon("m")
    return w.real("gamma", 0, below=1), None


def rounded_up(reward: Fraction) -> int:
    """The map from rewards to bits that sends 1/2 to 1."""
    return int(reward > 0)
