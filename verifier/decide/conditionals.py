"""If-then-else in a fact: removed where the assumptions allow. The deciders take any other case by case."""

from __future__ import annotations

from verifier.decide import logic
from verifier.decide.decider import Decider
from verifier.decide.logic import Fact, Open
from verifier.scalars import tape
from verifier.scalars.piecewise import Select
from verifier.scalars.polynomials import Polynomial, Ring
from verifier.scalars.symbolic import RELATIONS, ZERO, Scalar, cone, is_nil, is_number, substitute


def without_conditionals(fact: Fact, assumed: Fact, decider: Decider) -> tuple[Fact, Fact]:
    """A fact that says the same under the assumptions, without each if-then-else that they settle; and those.

    Each branch must already be known to be defined where it applies.
    """
    if not (selects := _selects(fact)):
        return fact, assumed
    skips = _Skips(selects, assumed, decider)
    images = {x.unknowns[0].serial: value for x in selects if (value := skips.simpler(x)) is not None}
    # An image may hold an inner if-then-else that has an image too. It stays, as an unknown like any other.
    return _replaced(fact, images), assumed


def _selects(fact: Fact) -> list[Select]:
    return [node for node in cone(logic.scalars(fact)) if isinstance(node, Select)]


def _replaced(fact: Fact, images: dict[int, Scalar]) -> Fact:
    if not isinstance(fact, Open) or fact.op in ("exists", "forall"):
        return fact
    if fact.op not in RELATIONS:
        return (logic.every if fact.op == "and" else logic.some)(_replaced(part, images) for part in fact.args)
    known, changed = dict(images), set(images)
    for node in cone(fact.args, known=images):
        if any(not is_number(x) and x.serial in changed for x in node.args):
            changed.add(node.serial)
        else:
            known[node.serial] = node
    with tape.repeating():
        return logic.compare(fact.op, *substitute(fact.args, lambda variable: variable, known))


class _Skips:
    """A mean skips a term p·x where p is 0. That changes nothing if p·x cancels to a polynomial that is 0 there."""

    def __init__(self, selects: list[Select], assumed: Fact, decider: Decider) -> None:
        self._ring = Ring([x for node in selects for x in node.args])
        self._assumed, self._decider = assumed, decider
        self._forces: dict[tuple[str, str], bool] = {}

    def simpler(self, node: Select) -> Scalar | None:
        """What `node` equals with no condition, if that can be told."""
        (x, then, otherwise), ring = node.args, self._ring
        holds = logic.compare(node.relation, x, ZERO)
        for fact, branch in (holds, then), (logic.negate(holds), otherwise):
            if self._decider.certify(fact, self._assumed):
                return branch
        if node.relation != "!=" or not is_nil(otherwise):
            return None
        (top, bottom), weight = ring.lowest_terms(ring.quotient(then)), ring.quotient(x)[0]
        if not bottom.is_constant() or weight.is_zero():
            return None
        factors = sorted((f for f, _ in top.factor()[1]), key=len)
        skipped = top.is_zero() or all(
            q in factors or any(self._zero_with(q, f) for f in factors) for q, _ in weight.factor()[1]
        )
        return ring.scalar(top) if skipped else None

    def _zero_with(self, q: Polynomial, f: Polynomial) -> bool:
        """Whether the assumptions make `f` vanish wherever `q` does."""
        if (key := (str(q), str(f))) not in self._forces:
            given, wanted = (logic.compare("==", self._ring.scalar(p), ZERO) for p in (q, f))
            self._forces[key] = self._decider.relax(wanted, logic.every([given, self._assumed]))
        return self._forces[key]
