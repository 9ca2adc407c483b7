"""Side conditions: divisors that must not be 0, and weights that must be probabilities."""

from collections.abc import Iterable

from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.decide.logic import Fact
from verifier.scalars.fixed_points import System
from verifier.scalars.symbolic import ZERO, cone, is_number
from verifier.scalars.tape import Condition


def doubt(condition: Condition) -> str:
    """That `condition` was not shown."""
    if condition.relation == "!=":
        return f"it was not ruled out that {condition.fault(ZERO)}"
    return f"it was not shown that {condition.says}"


def fact_of(condition: Condition) -> Fact:
    """What `condition` asks for."""
    return logic.some([logic.negate(condition.premise), logic.compare(condition.relation, condition.quantity, ZERO)])


def conditional(conditions: Iterable[Condition], decider: Decider) -> list[Condition]:
    """Those of `conditions` that no cheap certificate shows to hold everywhere."""
    return [c for c in conditions if not decider.evident(c.relation, c.quantity) and not decider.certify(fact_of(c))]


def usable(assumed: Fact, condition: Condition) -> Fact:
    """The assumptions that may justify `condition`: not those with a quotient or an unknown newer than its quantity.

    Such a quotient may be the very division in question, and x²/x > 0 must not be what shows that x is not 0.
    Likewise Bellman's equation must not be what shows that its discount is below 1.
    """

    newest = 0 if is_number(condition.quantity) else condition.quantity.serial

    def is_older(part: Fact) -> bool:
        partial = (node for node in cone(logic.scalars(part)) if node.op == "1/" or isinstance(node, System))
        return all(node.serial <= newest for node in partial)

    return logic.every(filter(is_older, logic.conjuncts(assumed)))
