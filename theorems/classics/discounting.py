"""Time consistency, after Lattimore and Hutter: a plan that is best today should still be best when its day comes."""

from fractions import Fraction

from theorems.classics import CLASSICS
from verifier import Discount, Formulas, Scope, World, claim, optimal

NOW = Discount.by_age(lambda t, age: Fraction(1, 1 + t - age), name="hyperbolic")
AT_BIRTH = Discount.sequence(lambda t: Fraction(1, 1 + t), name="at_birth")


@claim(source=CLASSICS.item("Hyperbolic discounting"), scope=Scope(observations=1, horizon=3), expect="refuted")
def hyperbolic_is_consistent(w: World) -> Formulas:
    """Under the weights 1/(1 + t − age), what was planned at birth for a history is what is chosen there."""
    mu, m = w.environment("mu"), w.horizon("m")
    h = w.history("h", before=m)
    yield optimal(mu, NOW, m, h) == optimal(mu, AT_BIRTH, m, h)
