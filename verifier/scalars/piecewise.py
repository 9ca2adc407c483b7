"""If-then-else on scalars. With an open condition its result is an unknown, of which a prover is told both cases."""

from collections.abc import Sequence

from verifier.scalars.fixed_points import Relation, System, Unknown
from verifier.scalars.symbolic import RELATIONS, Scalar, is_number


class Select(System):
    """The arguments are (x, then, otherwise). The one unknown is `then` where `x relation 0`, and else `otherwise`.

    The branch that does not apply may be undefined, so no fact is given that mentions it unconditionally.
    """

    __slots__ = ("relation",)

    def __init__(self, relation: str, x: Scalar, then: Scalar, otherwise: Scalar) -> None:
        super().__init__("select", (x, then, otherwise))
        self.relation, self.unknowns = relation, (Unknown(self, 0),)

    def facts(self) -> list[Relation]:
        return []

    def solved(self, inputs: list[Scalar]) -> Sequence[Scalar]:
        return (select(self.relation, *inputs),)


def select(relation: str, x: Scalar, then: Scalar, otherwise: Scalar) -> Scalar:
    """`then` where `x relation 0`, and `otherwise` elsewhere. The relation is ">=", ">", "!=" or "=="."""
    if relation == "==":
        return select("!=", x, otherwise, then)
    if is_number(x):
        return then if RELATIONS[relation](x, 0) else otherwise
    if then is otherwise or (is_number(then) and is_number(otherwise) and then == otherwise):
        return then
    return Select(relation, x, then, otherwise).unknowns[0]
